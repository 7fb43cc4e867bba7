//! Which entries of a library can be compiled together, and so share their macros.
//!
//! A macro's code can depend on what else its formula reaches: whether anything writes a name, say.
//! Entries share a unit only if all such facts are the same for each. Where the meaning of a name
//! itself depends on the entry, that entry is compiled alone.

use std::collections::BTreeMap;

use super::ast::{Form, Kind, NameUse, NodeId};
use super::lex::{Letters, Write, Yielding};
use super::resolve::{DefId, Meaning, Resolved};
use crate::emit::Map;

/// How many definitions may be visited in sorting the entries. Past that, nothing is shared.
const MOST_VISITS: usize = 20_000_000;

/// Something that holds for an entry if it reaches any of certain definitions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Alone,
    /// It wants some macro's dice, which would slow all who share that macro.
    HoldsPools,
    /// It counts a face of an instance. That holds dice only at times, so it stays apart from both.
    CountsFaces,
    Written(usize),
    Optional(usize),
    Unknown(usize),
}

/// Sorts the formulas of a survey into batches, in order of their first.
pub(super) fn batches(survey: &Resolved<'_>) -> Vec<Vec<usize>> {
    let users = users(survey);
    // Each definition's class stands for the facts that hold for it so far.
    let (mut classes, mut last_seen) = (vec![0; users.len()], vec![None; users.len()]);
    let (mut refined, mut is_alone, mut visits) = (Map::default(), vec![false; users.len()], 0);
    for (index, (fact, mut waiting)) in facts(survey, &users).into_iter().enumerate() {
        while let Some(DefId(def)) = waiting.pop() {
            visits += 1;
            if visits > MOST_VISITS {
                return (0..survey.formulas).map(|formula| vec![formula]).collect();
            }
            if last_seen[def].replace(index) != Some(index) {
                let fresh = refined.len() + 1;
                classes[def] = *refined.entry((classes[def], index)).or_insert(fresh);
                is_alone[def] |= fact == Fact::Alone;
                waiting.extend(&users[def]);
            }
        }
    }
    let (mut batches, mut places) = (Vec::<Vec<usize>>::new(), Map::default());
    for formula in 0..survey.formulas {
        let class = (classes[formula], is_alone[formula].then_some(formula));
        let place = *places.entry(class).or_insert(batches.len());
        batches.resize(batches.len().max(place + 1), Vec::new());
        batches[place].push(formula);
    }
    batches
}

fn name_at<'s, 'a>(survey: &'s Resolved<'a>, node: NodeId) -> Option<&'s NameUse<'a>> {
    let Kind::Name(name) = survey.ast.nodes[node].kind else { return None };
    Some(&survey.ast.names[name as usize])
}

/// Whether a node is a `count` of one face in an instance, which may become a question.
fn counts_faces(survey: &Resolved<'_>, node: NodeId) -> bool {
    let is_instance =
        |dice| matches!(survey.named(dice), Some((_, Form::Local(_) | Form::Global(_))));
    survey.function(node) == Some(Yielding::Count)
        && matches!(survey.ast.operands_of(node)[..], [dice, _] if is_instance(dice))
}

/// For each definition, those that name it.
fn users(survey: &Resolved<'_>) -> Vec<Vec<DefId>> {
    let mut users = vec![Vec::new(); survey.defs.len()];
    for &user in &survey.reached {
        for node in survey.nodes_of(user) {
            let implied = survey.implied.get(&node).into_iter().flatten().copied();
            for used in survey.named(node).map(|(used, _)| used).into_iter().chain(implied) {
                let its = &mut users[used.0];
                its.extend((its.last() != Some(&user)).then_some(user));
            }
        }
    }
    users
}

/// Each fact that may differ between entries, with the definitions that make it hold.
fn facts(survey: &Resolved<'_>, users: &[Vec<DefId>]) -> BTreeMap<Fact, Vec<DefId>> {
    let mut facts = BTreeMap::from([(Fact::Alone, entangled(survey))]);
    for &user in &survey.reached {
        let mut note = |fact| {
            let causes = facts.entry(fact).or_default();
            causes.extend((causes.last() != Some(&user)).then_some(user));
        };
        if survey.defs[user.0].meaning == Meaning::Unknown {
            note(Fact::Unknown(user.0));
        }
        for node in survey.nodes_of(user) {
            if counts_faces(survey, node) {
                note(Fact::CountsFaces);
            } else if matches!(survey.ast.nodes[node].kind, Kind::Each)
                || survey.function(node).is_some_and(|function| function.pools() > 0)
                || survey.defs[user.0].pool_params != 0
            {
                note(Fact::HoldsPools);
            }
            let Some(((used, form), name)) = survey.named(node).zip(name_at(survey, node)) else {
                continue;
            };
            if let Form::Write(_) = form {
                note(Fact::Written(used.0));
            }
            if name.optional || form == Form::Write(Write::Set) {
                note(Fact::Optional(used.0));
            }
        }
    }
    // If all that use a name treat it alike, so does every entry that reaches it.
    facts.retain(|fact, causes| match *fact {
        Fact::Written(name) | Fact::Optional(name) => causes.len() < users[name].len(),
        Fact::Alone | Fact::HoldsPools | Fact::CountsFaces | Fact::Unknown(_) => true,
    });
    facts
}

/// The definitions whose names or questions mean something else in another entry.
fn entangled(survey: &Resolved<'_>) -> Vec<DefId> {
    let defs = || survey.defs.iter().enumerate().map(|(index, def)| (DefId(index), def));
    let mut helpers: Map<&str, usize> = Map::default();
    for (_, helper) in defs().filter(|(id, def)| def.family != *id) {
        *helpers.entry(&helper.name).or_default() += 1;
    }
    let is_function = |name: &&str| name.split('@').next().and_then(Yielding::named).is_some();
    let function_helpers: Vec<&str> = helpers.keys().copied().filter(is_function).collect();
    let is_also_dice = |name: &str| {
        Letters::of(name.split('@').next().unwrap_or(name)).0 & survey.ast.dice_letters.0 != 0
    };
    let remembers =
        |name: &NameUse<'_>| matches!(name.form, Form::Global(_) | Form::Write(Write::Set));
    let (mut found, has_memory) = (Vec::new(), survey.ast.names.iter().any(remembers));
    for (id, def) in defs() {
        let names = || survey.nodes_of(id).filter_map(|node| name_at(survey, node));
        let marks = |name: &&NameUse<'_>| name.optional || matches!(name.form, Form::Write(_));
        // A lone letter becomes a name wherever a family that names it is reached.
        if def.family != id && is_also_dice(&def.name)
            || names().filter(marks).any(|name| is_also_dice(&name.name))
        {
            found.push(def.family);
        }
    }
    for &id in &survey.reached {
        let def = &survey.defs[id.0];
        // Another macro's helper would take the place of a name from outside this family.
        let is_hidden = |used: &DefId| {
            let used = &survey.defs[used.0];
            let aimed = def.collection.map(|collection| format!("{}@{collection}", used.name));
            let hides = |name: &str| helpers.contains_key(name);
            used.family != def.family && (hides(&used.name) || aimed.is_some_and(|it| hides(&it)))
        };
        let may_be_hidden = survey.nodes_of(id).any(|node| {
            let implied = survey.implied.get(&node).into_iter().flatten();
            survey.named(node).iter().map(|(used, _)| used).chain(implied).any(is_hidden)
        });
        // Such a helper goes by its macro's name too, if its namesake is reached.
        let has_namesake = def.family != id
            && (def.meaning != Meaning::Macro || def.uses.written)
            && helpers[&*def.name] > 1;
        // A global instance answers every question that the entry has for it.
        let may_ask = |node: NodeId| {
            matches!(survey.ast.nodes[node].kind, Kind::Group(_)) || counts_faces(survey, node)
        };
        let asks = survey.nodes_of(id).any(may_ask)
            && survey
                .nodes_of(id)
                .any(|node| matches!(survey.named(node), Some((_, Form::Global(_)))));
        // A function may yield to a helper, and a critical depends on where remembered rolls are tested.
        let calls = survey.nodes_of(id).any(|node| {
            match survey.function(node).zip(name_at(survey, node)) {
                Some((function, used)) => {
                    let is_helper = |name: &&str| name.split('@').next() == Some(&used.name);
                    function == Yielding::Crit && has_memory
                        || function_helpers.iter().any(is_helper)
                }
                None => false,
            }
        });
        found.extend((may_be_hidden || has_namesake || asks || calls).then_some(id));
    }
    found
}
