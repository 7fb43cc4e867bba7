//! How values are spelt as bytes: varints, lists, and macros that derive the rest.
//!
//! Reading never trusts a length: a list cannot claim more items than there are bytes left.

use smallvec::{Array, SmallVec};

use crate::{Error, Result};

/// The most items in a list.
pub(crate) const MAX_ITEMS: usize = 1 << 21;

/// The bytes still to be read.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// Takes the next `length` bytes.
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.0.split_at_checked(length).ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(taken)
    }

    /// Takes a run of bytes that [`write_bytes`] wrote.
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.read::<u32>()?;
        self.take(length as usize)
    }

    /// Reads one value.
    pub fn read<T: Wire>(&mut self) -> Result<T> {
        T::read(self)
    }

    /// Reads one value that must use up every byte.
    pub fn read_all<T: Wire>(mut self) -> Result<T> {
        let value = self.read()?;
        if self.0.is_empty() { Ok(value) } else { Err(Error::bad_bytecode("stray bytes")) }
    }

    fn list<T: Wire, List: FromIterator<T>>(&mut self) -> Result<List> {
        let length = self.read::<u32>()? as usize;
        if length > self.0.len() {
            return Err(ends_early());
        }
        if length > MAX_ITEMS {
            return Err(Error::bad_bytecode("a list is too long"));
        }
        (0..length).map(|_| self.read()).collect()
    }
}

fn ends_early() -> Error {
    Error::bad_bytecode("it ends early")
}

/// Writes a run of bytes after its length.
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u32).write(out);
    out.extend_from_slice(bytes);
}

fn write_list<T: Wire>(items: &[T], out: &mut Vec<u8>) {
    (items.len() as u32).write(out);
    items.iter().for_each(|item| item.write(out));
}

/// A value with one stable spelling in bytes.
pub trait Wire: Sized {
    /// Appends the value's bytes.
    fn write(&self, out: &mut Vec<u8>);
    /// Reads what `write` wrote.
    fn read(bytes: &mut Reader<'_>) -> Result<Self>;

    /// The value's bytes.
    fn to_wire(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }
}

impl Wire for () {
    fn write(&self, _: &mut Vec<u8>) {}
    fn read(_: &mut Reader<'_>) -> Result<Self> {
        Ok(())
    }
}

impl Wire for u8 {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        Ok(bytes.take(1)?[0])
    }
}

impl Wire for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        match bytes.read::<u8>()? {
            byte @ (0 | 1) => Ok(byte == 1),
            _ => Err(Error::bad_bytecode("a flag is neither 0 nor 1")),
        }
    }
}

/// LEB128: seven bits a byte, lowest first.
impl Wire for u32 {
    fn write(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let too_wide = || Error::bad_bytecode("a number is too wide");
        let mut value = 0u64;
        for shift in [0, 7, 14, 21, 28] {
            let byte = bytes.read::<u8>()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u32::try_from(value).map_err(|_| too_wide());
            }
        }
        Err(too_wide())
    }
}

/// Zigzag, so that small negative numbers stay short.
impl Wire for i32 {
    fn write(&self, out: &mut Vec<u8>) {
        ((self << 1) ^ (self >> 31)).cast_unsigned().write(out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let zigzag = bytes.read::<u32>()?;
        Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }
}

impl Wire for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let text = str::from_utf8(bytes.bytes()?);
        Ok(text.map_err(|_| Error::bad_bytecode("text is not UTF-8"))?.to_owned())
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        bytes.read::<bool>()?.then(|| bytes.read()).transpose()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        Ok((bytes.read()?, bytes.read()?))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        bytes.list::<T, _>()
    }
}

impl<A: Array<Item: Wire>> Wire for SmallVec<A> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        bytes.list::<A::Item, _>()
    }
}

/// Spells a struct as the listed fields, in that order.
macro_rules! wire_fields {
    ($type:ty { $($field:ident),* $(,)? } $(..$rest:expr)?) => {
        impl $crate::base::wire::Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::base::wire::Wire::write(&self.$field, out);)*
            }
            fn read(bytes: &mut $crate::base::wire::Reader<'_>) -> Result<Self, $crate::Error> {
                Ok(Self { $($field: bytes.read()?,)* $(..$rest)? })
            }
        }
    };
}

/// Spells an enum as a tag byte and then the variant's fields.
macro_rules! wire_variants {
    ($type:ty { $($tag:literal $variant:ident $(($($field:ident),*))?),* $(,)? }) => {
        impl $crate::base::wire::Wire for $type {
            fn write(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($field),*))? => {
                        out.push($tag);
                        $($($crate::base::wire::Wire::write($field, out);)*)?
                    })*
                }
            }
            fn read(bytes: &mut $crate::base::wire::Reader<'_>) -> Result<Self, $crate::Error> {
                match bytes.read::<u8>()? {
                    $($tag => {
                        $($(let $field = bytes.read()?;)*)?
                        Ok(Self::$variant $(($($field),*))?)
                    })*
                    tag => Err($crate::Error::bad_bytecode(format_args!(
                        "{tag} is no {}", stringify!($type)
                    ))),
                }
            }
        }
    };
}

/// Declares an enum without fields, numbered for storage.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_doc:meta])* $tag:literal $variant:ident),* $(,)?
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        $vis enum $name { $($(#[$variant_doc])* $variant = $tag),* }

        impl $name {
            /// Every variant, in the order of its number.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];
        }

        $crate::base::wire::wire_variants!($name { $($tag $variant),* });
    };
}

/// Declares indices that cannot be mixed up with one another.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The id of the item at this index. Size limits keep every table far below 2^32.
            #[inline]
            #[allow(dead_code)] // Not every kind of id is made from an index.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The index in its table.
            #[inline(always)]
            #[allow(dead_code)] // Some kinds are looked up only by scripts and rules.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }

        impl $crate::base::wire::Wire for $name {
            fn write(&self, out: &mut Vec<u8>) {
                $crate::base::wire::Wire::write(&self.0, out);
            }
            fn read(bytes: &mut $crate::base::wire::Reader<'_>) -> Result<Self, $crate::Error> {
                bytes.read().map(Self)
            }
        }
    )*};
}

pub(crate) use {ids, wire_enum, wire_fields, wire_variants};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_and_small_ones_are_short() {
        for (number, length) in [(0, 1), (-64, 1), (64, 2), (i32::MIN, 5), (i32::MAX, 5)] {
            let bytes = number.to_wire();
            assert_eq!((Reader(&bytes).read_all(), bytes.len()), (Ok(number), length));
        }
    }

    #[test]
    fn a_length_is_never_trusted() {
        let claim = u32::MAX.to_wire();
        assert!(Reader(&claim).read_all::<Vec<()>>().is_err() && Reader(&claim).bytes().is_err());
        assert!(Reader(&[0xff; 6]).read::<u32>().is_err());
    }
}
