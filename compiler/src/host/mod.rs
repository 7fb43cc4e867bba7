//! What a command line, a bot and a web page have in common: a [`Session`] takes files and formulas,
//! and gives replies as JSON, text, charts and CSV. It touches no file, terminal or clock.
//!
//! ```
//! use rollvm_compiler::Compiler;
//! use rollvm_compiler::host::{Method, Roller, Session};
//!
//! let mut session = Session::new(Compiler::new());
//! session.define("hit = 1d20 + bonus")?;
//! session.set("bonus", 5.0);
//! let job = session.prepare("hit >= 15", None)?;
//!
//! let mut roller = Roller::with_faces(["12"]);
//! assert!(job.roll(&mut roller)?.output.text(false).starts_with("true ← hit >= 15"));
//! let odds = job.analyse(Method::Odds)?.output;
//! assert!(odds.svg().starts_with("<svg") && odds.csv()?.to_string().contains(",0.55,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod file;
#[cfg(feature = "scripts")]
mod game;
mod job;
mod reply;
mod roll;
mod session;

#[doc(inline)]
pub use rollvm::internal::{inline, printable, quoted};

pub use self::analysis::{
    Analysis, Answer, Chart, JointAnswer, Method, Simulation, TextOptions, View,
};
pub use self::file::{Built, File, Language};
#[cfg(feature = "scripts")]
pub use self::game::{Frame, Game};
pub use self::job::{Job, Sweep};
pub use self::reply::{Failure, Reply, write_json};
pub use self::roll::{Rolled, Roller};
pub use self::session::Session;
pub use crate::files::json::JsonReader;
pub use crate::files::lines::{Line, LineReader};
pub use crate::formula::{Syntax, as_typed, functions};
