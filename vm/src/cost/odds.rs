//! The prices of odds, in steps of about a nanosecond, and the memory that their parts take.

/// Copying or comparing one number.
pub(crate) const GLANCE: u64 = 2;
/// One comparison in a sort, or one slide of a window over sums.
pub(crate) const SLIDE: u64 = 3;
/// Testing one number of a table.
pub(crate) const TEST: u64 = 4;
/// Making one weight in a list of them.
pub(crate) const WEIGHT: u64 = 8;
/// One term of a series, or one step of the roller's own check of a pool.
pub(crate) const TERM: u64 = 10;
/// Finding one register among a state's factors.
pub(crate) const REGISTER: u64 = 12;
/// The least that it costs to compute a row and merge it into a table.
pub(crate) const ROW: u64 = 16;
/// One level of a search tree, or one term of a binomial.
pub(crate) const BRANCH: u64 = 20;
/// A call into `libm`, or putting one face in order.
pub(crate) const SLOW_NUMBER: u64 = 40;
/// An entry that allocates: an alternative, a face's score or a sampler's outcome.
pub(crate) const ENTRY: u64 = 60;
/// A new table of one row, or a new big number.
pub(crate) const SMALL_TABLE: u64 = 100;
/// Making an error.
pub(crate) const FAILURE: u64 = 150;
/// Handing over one exact fraction.
#[cfg(feature = "exact")]
pub(crate) const FRACTION: u64 = 200;
/// Looking up the odds of a call, or of one kind of die.
pub(crate) const LOOK_UP: u64 = 300;
/// Setting up the work on one pool or group.
pub(crate) const POOL: u64 = 500;

/// Any loop costs as much as this many more of its turns, to set up.
pub(crate) const SETUP_TURNS: usize = 16;
/// An instruction costs as much as this many more registers.
pub(crate) const INSTRUCTION_REGISTERS: usize = 40;
/// Finding a common total costs as much as this many products of weights.
pub(crate) const GCD_PRODUCTS: usize = 30;
/// Copying this many rows costs as much as setting up a pool.
pub(crate) const ROWS_COPIED_PER_POOL: usize = 64;

/// A weight in a list that may double.
pub(crate) const WEIGHT_BYTES: u64 = 32;
/// One face of a die, in all the tables that are made from it.
pub(crate) const FACE_BYTES: u64 = 128;
/// A table, apart from its rows.
pub(crate) const TABLE_BYTES: u64 = 256;
/// An entry of a search tree, apart from its words.
pub(crate) const ALTERNATIVE_BYTES: u64 = 400;
/// A call that waits to be worked out, in a list that may double.
pub(crate) const CALL_BYTES: u64 = 512;
/// What a row adds to a table's index.
pub(crate) const INDEX_BYTES: u64 = 12;

/// Once a table of so many words outgrows the caches, each look-up waits for memory.
#[inline]
pub(crate) fn of_waiting(words: usize) -> u64 {
    match words {
        ..0x1_0000 => 0,
        0x1_0000..0x10_0000 => 60,
        _ => 250,
    }
}

/// One product of exact weights of so many words.
pub(crate) fn of_product(a: u64, b: u64) -> u64 {
    12 + 6 * (a + b).min(8) + (a + 1) * (b + 1)
}
