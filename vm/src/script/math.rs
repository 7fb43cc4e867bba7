//! The `math` built-ins. They use `libm`, so that every machine gets the same digits.

use super::heap::Val;
use super::native::Native;
use super::work::{Work, to_int};
use crate::Result;
use crate::cost::dynamic as price;

impl Work<'_> {
    pub fn math(&mut self, native: Native) -> Result<Val> {
        if let Some(&odd) = self.args.iter().find(|arg| arg.number().is_none()) {
            return Err(self.wrong_type(&format!("`{}`", native.spelling()), "a number", odd));
        }
        self.pay(price::VALUE)?;
        let numbers = || self.args.iter().filter_map(|arg| arg.number());
        let [x, y, z] = [0, 1, 2].map(|index| numbers().nth(index).unwrap_or_default());
        let float = |number: f64| Val::from(number as f32);
        // Integers give an integer, where one can hold the answer.
        let alike = |number: f64| {
            let is_whole = f64::from(number as i32) == number
                && self.args.iter().all(|arg| matches!(arg, Val::Int(_)));
            if is_whole { Val::Int(number as i32) } else { float(number) }
        };
        Ok(match native {
            Native::Clamp => alike(if x < y { y } else { x.min(z) }),
            Native::Abs => match self.args[0] {
                Val::Int(whole) => Val::Int(whole.wrapping_abs()),
                _ => float(x.abs()),
            },
            Native::Sign => Val::Int(if x < 0.0 { -1 } else { 1 }),
            Native::Min => alike(numbers().fold(x, f64::min)),
            Native::Max => alike(numbers().fold(x, f64::max)),
            Native::Pow => alike(libm::pow(x, y)),
            Native::Sqrt => float(x.sqrt()),
            Native::Log if self.args.len() == 2 => float(libm::log(x) / libm::log(y)),
            Native::Log => float(libm::log(x)),
            Native::Sin => float(libm::sin(x)),
            Native::Cos => float(libm::cos(x)),
            Native::Atan => float(libm::atan(x)),
            Native::ToRad => float(x.to_radians()),
            Native::Lerp => float(x + (y - x) * z.clamp(0.0, 1.0)),
            Native::Pi => float(std::f64::consts::PI),
            Native::Round => alike(x.round_ties_even()),
            Native::Floor => alike(x.floor()),
            Native::Ceil => alike(x.ceil()),
            Native::RoundToInt => Val::Int(to_int(x.round_ties_even())?),
            Native::FloorToInt => Val::Int(to_int(x.floor())?),
            Native::CeilToInt => Val::Int(to_int(x.ceil())?),
            _ => unreachable!("{native:?} is not of `math`"),
        })
    }
}
