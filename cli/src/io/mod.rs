//! Files and streams. The libraries read nothing that does not come through here.

pub mod disk;
pub mod scripts;
