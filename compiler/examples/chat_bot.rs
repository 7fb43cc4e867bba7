//! A chat bot's handler: strangers' formulas, tight limits, and replies of bounded length.

use rollvm::{Limits, Vm};
use rollvm_compiler::{Cache, Compiler};

/// The most characters that the chat service takes in a message.
const LONGEST_REPLY: usize = 400;

struct Bot {
    cache: Cache,
    vm: Vm,
}

impl Bot {
    fn new(seed: u64) -> Self {
        let mut limits = Limits::default();
        limits.formula_bytes = 500;
        limits.nesting = 16;
        limits.call_depth = 32;
        limits.dice = 1000;
        limits.steps = 20_000;
        // No resolver is given, so no formula can open a file.
        let cache = Cache::with_compiler(10_000, Compiler::new().with_limits(limits));
        Self { cache, vm: Vm::seeded(seed).with_limits(limits) }
    }

    fn reply(&mut self, formula: &str) -> String {
        // Displayed rolls and errors escape control characters. Your service's markup and mentions
        // are yours to escape.
        let full = self.roll(formula).unwrap_or_else(|fault| format!("Sorry: {fault}."));
        match full.char_indices().nth(LONGEST_REPLY - 1) {
            Some((end, _)) => format!("{}…", &full[..end]),
            None => full,
        }
    }

    fn roll(&mut self, formula: &str) -> Result<String, Box<dyn std::error::Error>> {
        let compiled = self.cache.get_with_warnings(formula)?;
        let roll = self.vm.roll(&compiled.output, &compiled.output.inputs())?;
        let warning = compiled.warnings.first().map(|warning| format!("\nCareful: {warning}."));
        Ok(format!("{roll}{}", warning.unwrap_or_default()))
    }
}

fn main() {
    let mut bot = Bot::new(1);
    let messages =
        ["4d6kh3 + 2", "2d6>=7", "100#10d100", "999999d6", "f(n) = n -> f(n), f(1)", "hello there"];
    for message in messages {
        println!("> {message}\n{}\n", bot.reply(message));
    }
}
