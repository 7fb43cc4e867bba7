//! Files and streams. The libraries read nothing that does not come through here.

pub mod destination;
pub mod disk;
pub mod interrupt;
pub mod scripts;
