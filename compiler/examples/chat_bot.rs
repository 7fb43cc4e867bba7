//! A chat bot's handler: a stranger's message in, and a reply out that is safe to post.

use std::collections::HashMap;

use rollvm::{Limits, Vm};
use rollvm_compiler::{Cache, CompileError, Compiler, Macros, Message, escape_markdown};

/// The most characters that the chat service takes in a message.
const LONGEST: usize = 2000;

struct Bot {
    cache: Cache,
    vm: Vm,
    macros: HashMap<String, Macros>,
}

impl Bot {
    fn new(seed: u64) -> Result<Self, CompileError> {
        // No resolver is given, so nothing that a user types can open a file.
        let mut compiler = Compiler::new().with_limits(Limits::for_strangers());
        compiler.add_text("shared.roll", "stats = 6#4d6kh3\nfireball = 8d6")?;
        let cache = Cache::with_compiler(10_000, compiler);
        Ok(Self { cache, vm: Vm::seeded(seed), macros: HashMap::new() })
    }

    fn reply(&mut self, user: &str, text: &str) -> Result<String, CompileError> {
        let macros = self.macros.entry(user.to_owned()).or_default();
        let said = match text.split_once(' ') {
            Some(("/define", definition)) => {
                let defined = self.cache.compiler().define_in(macros, definition)?;
                let warning =
                    defined.warnings.first().map(|warning| format!(" Careful: {warning}."));
                format!("Defined {}.{}", defined.output.join(", "), warning.unwrap_or_default())
            }
            Some(("/show", name)) => macros.get(name).unwrap_or("There is no such macro.").into(),
            Some(("/forget", name)) if macros.remove(name) => "Forgotten.".into(),
            _ => {
                let message = Message::new(text);
                let compiled = self.cache.get_with(macros, message.formula())?;
                let roll = self.vm.roll(&compiled.output, &compiled.output.inputs())?;
                return Ok(message.reply(&roll, &compiled.warnings, LONGEST));
            }
        };
        Ok(escape_markdown(&said, LONGEST))
    }
}

fn main() -> Result<(), CompileError> {
    let mut bot = Bot::new(1)?;
    for (user, text) in [
        ("fighter", "/r 2d20kh1+5 stealth check"),
        ("fighter", "/define sword = 1d6 + mod, mod = Dex >> Str\nStr = 3\nDex = 1"),
        ("fighter", "/r crit(sword) + fireball"),
        ("wizard", "/r sword"),
        ("fighter", "/show sword"),
        ("fighter", "/forget sword"),
        ("wizard", "!r stats for @everyone to **see**"),
        ("wizard", "/r 5000d6"),
        ("wizard", "/r 999999d6"),
        ("wizard", "/r 2d6>=7"),
        ("wizard", "/r 4d6 kh3"),
    ] {
        let reply = bot.reply(user, text).unwrap_or_else(|fault| fault.markdown(LONGEST));
        println!("{user}> {text}\n{reply}\n");
    }
    Ok(())
}
