//! What an author is told about a faulty script, and what `disasm` shows.

use rollvm::script::{Host, Runtime};
use rollvm_compiler::Diagnostic;

use crate::compile;

fn snapshot(name: &str, text: &str) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

struct Faults(Vec<Diagnostic>);

impl Host for Faults {
    fn error(&mut self, error: rollvm::Error) {
        self.0.push(error.into());
    }
}

/// Every error, or else every warning and the faults of one frame.
fn told(source: &str) -> String {
    let found = match compile(source) {
        Ok(compiled) => {
            let mut faults = Faults(compiled.warnings);
            Runtime::seeded(&compiled.output, 1).frame(&mut faults).unwrap();
            faults.0
        }
        Err(error) => error.errors().to_vec(),
    };
    assert!(!found.is_empty(), "{source}");
    found.iter().map(|found| found.render(false)).collect()
}

#[test]
fn faults_point_at_their_cause() {
    let sources = [
        "?hp == 3\n  >a\n:\n  >b\nequpi sword\nif hp",
        "?hp < 3 |\n  // low\n  ^ (foe = boss",
        "?foe = \"boss",
        "var a = [1,\n  2\n>a",
        "func F(a b)\nfor i = 1 to 3",
        "var bonus = 1\n>@roll(\"2d6 + * bonus\")@",
        "import Lib/A\n=== Lib/A\n>fine\nvar 3",
        "import ../secret",
        ">a\n:\n  >b\nvar a = F(1\nvar b = 99999999999\nequip a b c d e f g h\n/* open",
        "func Heal()\nHael()\nvar a = [1]\n>@a[3]@\na = a.Cuont()\nhp = 1\n>@1 +\n^ 2 * ant@",
    ];
    snapshot("script_diagnostics", &sources.map(told).join("\n"));
}

#[test]
fn disassembly_names_the_natives() {
    let script = compile("var n = 0\nn++\n?hp < n & foe = boss\n  activate potion").unwrap().output;
    snapshot("script_disassembly", &script.disassemble());
}
