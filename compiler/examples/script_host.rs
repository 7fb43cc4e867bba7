//! A tiny game that lets a player's script fight for them.
//!
//! `cargo run -p rollvm-compiler --features scripts --example script_host`

use rollvm::Error;
use rollvm::script::{Call, Host, Print, Runtime, Value};
use rollvm_compiler::Compiler;

const SCRIPT: &str = r#"
var might = 2
?hp < 8 & item.Count(potion) > 0
  activate potion
  >Drinking at @hp@ hit points
:?foe = troll & foe.hp > 0
  equip fire sword
  foe.Strike(roll("1d8 + might"))
"#;

struct Game {
    hp: i32,
    potions: i32,
    foe_hp: i32,
    weapon: String,
}

impl Host for Game {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        match name {
            "hp" => Some(self.hp.into()),
            "foe" => Some("cave troll".into()),
            "foe.hp" => Some(self.foe_hp.into()),
            _ => None,
        }
    }

    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        match (call.name, call.args) {
            ("item.count", [Value::Text(item)]) => {
                Ok(Some(if item == "potion" { self.potions } else { 0 }.into()))
            }
            // A script is the player's, so the game checks what it asks for.
            ("foe.strike", &[Value::Int(damage @ 0..=10)]) => {
                self.foe_hp -= damage;
                println!("The {} deals {damage}.", self.weapon);
                Ok(Some(Value::Null))
            }
            ("foe.strike", _) => Err(Error::new("cheating", "a strike deals from 0 to 10")),
            _ => Ok(None),
        }
    }

    fn command(&mut self, name: &str, args: &str) {
        match (name, args) {
            ("equip", weapon) => weapon.clone_into(&mut self.weapon),
            ("activate", "potion") if self.potions > 0 => {
                self.potions -= 1;
                self.hp += 12;
            }
            _ => {}
        }
    }

    fn print(&mut self, print: &Print<'_>) {
        println!("The script says: {}", print.text);
    }

    fn error(&mut self, error: Error) {
        println!("Line {} failed: {error}", error.line().unwrap_or(0));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let script = Compiler::new().compile_script("player.txt", SCRIPT)?.output;
    let mut runtime = Runtime::seeded(&script, 7);
    let mut game = Game { hp: 20, potions: 1, foe_hp: 40, weapon: "fist".to_owned() };
    while game.hp > 0 && game.foe_hp > 0 {
        // A frame that runs out of steps or memory ends early. The game goes on.
        if let Err(error) = runtime.frame(&mut game) {
            game.error(error);
        }
        game.hp -= 3;
    }
    println!("{}", if game.foe_hp <= 0 { "The troll falls." } else { "The troll wins." });
    Ok(())
}
