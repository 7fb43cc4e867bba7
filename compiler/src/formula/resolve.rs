//! What each name means. This finds the definitions that a formula reaches, and parses them.

use std::borrow::Cow;

use rollvm::internal::{MAX_OPS, Unary, quoted};
use smallvec::SmallVec;

use super::ast::{Ast, Body, Clause, Form, Head, Kind, NodeId};
use super::lex::{Gather, Letters, Write, Yielding};
use super::parse::Parser;
use super::platform;
use super::settings::Settings;
use super::store::{Layers, Stored, defined_twice, within};
use super::text::Text;
use crate::diagnostic::Report;
use crate::emit::Map;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DefId(pub usize);

/// The formula itself, or the first of several. Its own definitions are its helpers.
pub(super) const FORMULA: DefId = DefId(0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Macro,
    /// A name defined as a plain number, which is its default.
    Number(f64),
    Unknown,
    Undefined,
}

pub(super) struct Def<'a> {
    pub name: Cow<'a, str>,
    pub text: &'a Text<'a>,
    /// Its name, where it is defined or else first used.
    pub span: Span,
    pub meaning: Meaning,
    pub params: Vec<&'a str>,
    /// A bit for each parameter that receives dice.
    pub pool_params: u128,
    pub results: SmallVec<[Clause; 1]>,
    /// The macro that it is a helper of, or else itself.
    pub family: DefId,
    pub helpers: Vec<DefId>,
    pub collection: Option<&'a str>,
    pub uses: Uses,
}

/// How the whole program treats a definition.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    reached: bool,
    pub written: bool,
    /// Whether it is 0 when it has no value.
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    /// An index into the parameters of the family, followed by those of the helper.
    Param(usize),
    Def(DefId),
    Function(Yielding),
}

/// One of a definition's own parameters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Param {
    pub of: DefId,
    pub index: usize,
}

/// A formula with everything that it reaches.
#[derive(Default)]
pub(super) struct Resolved<'a> {
    pub ast: Ast<'a>,
    pub defs: SmallVec<[Def<'a>; 1]>,
    /// How many of the first definitions are formulas. Several are only ever a library's entries.
    pub formulas: usize,
    /// Whether they are written for another platform.
    pub is_translated: bool,
    /// The definitions in use, each before those that it led to.
    pub reached: SmallVec<[DefId; 4]>,
    /// For each use of a name.
    pub targets: Vec<Target>,
    /// The inputs that stand for a macro's parameters, where it is rolled by its bare name.
    pub implied: Map<NodeId, Vec<DefId>>,
    /// Each helper, by its family and its name as written.
    helpers: Map<(DefId, Cow<'a, str>), DefId>,
    /// The helpers of the stored macros that are reached, by name.
    exposed: Map<Cow<'a, str>, Vec<DefId>>,
    /// Stored definitions that have been parsed, by name.
    loaded: Map<&'a str, DefId>,
    undefined: Map<Cow<'a, str>, DefId>,
}

struct Binder<'a, 'r> {
    out: Resolved<'a>,
    store: Layers<'a>,
    settings: &'r Settings,
    letters: Letters,
    /// Whether there was too much to read.
    is_cut_short: bool,
    /// Faults in the text, which stand whatever the names turn out to mean.
    syntax: Report,
    /// Faults of the current pass.
    naming: Report,
}

pub(super) fn resolve<'a>(
    formulas: &'a [Text<'a>],
    store: Layers<'a>,
    settings: &Settings,
    report: &mut Report,
) -> Resolved<'a> {
    let mut letters = store.letters();
    loop {
        let mut binder = Binder::new(formulas, store, settings, letters);
        binder.reach_all();
        // A lone `d` or `f` was read as dice before its definition was met, so start again.
        let ast = &binder.out.ast;
        if ast.dice_letters.0 & ast.named_letters.0 & !letters.0 == 0 {
            report.absorb(binder.syntax);
            report.absorb(binder.naming);
            return binder.out;
        }
        letters.0 |= ast.named_letters.0;
    }
}

/// What each formula reaches while no helper is in sight of another macro, unless that is too much.
pub(super) fn survey<'a>(
    formulas: &'a [Text<'a>],
    store: Layers<'a>,
    settings: &Settings,
) -> Option<Resolved<'a>> {
    let mut binder = Binder::new(formulas, store, settings, store.letters());
    binder.reach();
    (!binder.is_cut_short).then_some(binder.out)
}

impl<'a, 'r> Binder<'a, 'r> {
    fn new(
        formulas: &'a [Text<'a>],
        store: Layers<'a>,
        settings: &'r Settings,
        letters: Letters,
    ) -> Self {
        let platform = platform::of(settings.dialect);
        let out = Resolved {
            formulas: formulas.len(),
            is_translated: platform.is_some(),
            ..Resolved::default()
        };
        let (syntax, naming) = Default::default();
        let mut binder =
            Self { out, store, settings, letters, is_cut_short: false, syntax, naming };
        for text in formulas {
            let (ast, report) = (&mut binder.out.ast, &mut binder.syntax);
            let named = store.find(text.plain().trim());
            let body = match platform.filter(|_| !named.is_some_and(Stored::is_table)) {
                Some(platform) => platform.translate(text, store, settings, ast, report),
                None if named.is_some() => {
                    Parser::new(text, ast, letters, settings, report).whole_name()
                }
                None => Parser::new(text, ast, letters, settings, report).formula(),
            };
            binder.add_family(text, Head::default(), body, None);
        }
        binder
    }

    fn add_family(
        &mut self,
        text: &'a Text<'a>,
        head: Head<'a>,
        body: Body<'a>,
        collection: Option<&'a str>,
    ) -> DefId {
        let family = DefId(self.out.defs.len());
        self.add(text, head, body.results, family, collection);
        for (mut head, clause) in body.helpers {
            let (name, span) = (head.name.clone(), head.span);
            if collection.is_some() {
                head.name = within(&name, collection).into();
            }
            let helper = self.add(text, head, SmallVec::from_buf([clause]), family, collection);
            let parent = &mut self.out.defs[family.0];
            parent.helpers.push(helper);
            let param = parent.params.contains(&&*name).then_some(family);
            if let Some(first) = self.out.helpers.insert((family, name.clone()), helper).or(param) {
                let first = self.out.defs[first.0].span;
                self.syntax.error(|| defined_twice(&name, text.locate(span), text.locate(first)));
            }
        }
        family
    }

    fn add(
        &mut self,
        text: &'a Text<'a>,
        head: Head<'a>,
        results: SmallVec<[Clause; 1]>,
        family: DefId,
        collection: Option<&'a str>,
    ) -> DefId {
        let id = DefId(self.out.defs.len());
        let meaning = match &results[..] {
            [only] if only.repeat == 1 && head.params.is_empty() && !self.out.is_formula(id) => {
                let nodes = &self.out.ast.nodes[only.nodes.clone()];
                match (nodes[0].kind, nodes.get(1).map(|node| node.kind), nodes.len()) {
                    (Kind::Unknown, None, _) => Meaning::Unknown,
                    (Kind::Number(x), None, _) | (Kind::Number(x), Some(Kind::Plus), 2) => {
                        Meaning::Number(x)
                    }
                    (Kind::Number(x), Some(Kind::Unary(Unary::Negate)), 2) => {
                        Meaning::Number(0.0 - x)
                    }
                    _ => Meaning::Macro,
                }
            }
            _ => Meaning::Macro,
        };
        let Head { name, span, params, pool_params } = head;
        let (helpers, uses) = Default::default();
        let def = Def {
            name,
            text,
            span,
            meaning,
            params,
            pool_params,
            results,
            family,
            helpers,
            collection,
            uses,
        };
        self.out.defs.push(def);
        id
    }

    /// Which helpers are in sight depends on which macros are reached, and the other way round. So
    /// this repeats until the two agree, which for any sensible file is at once.
    fn reach_all(&mut self) {
        for _ in 0..8 {
            self.reach();
            if self.out.loaded.is_empty() {
                return;
            }
            let mut exposed: Map<Cow<'a, str>, Vec<DefId>> = Map::default();
            for parent in
                self.out.reached[self.out.formulas..].iter().map(|id| &self.out.defs[id.0])
            {
                for &helper in &parent.helpers {
                    let name = &self.out.defs[helper.0].name;
                    if *name != parent.name {
                        exposed.entry(name.clone()).or_default().push(helper);
                    }
                }
            }
            exposed.values_mut().for_each(|helpers| helpers.sort_by_key(|helper| helper.0));
            if std::mem::replace(&mut self.out.exposed, exposed) == self.out.exposed {
                return;
            }
        }
        let formula = &self.out.defs[FORMULA.0];
        let span = formula.results.first().map_or(formula.span, |clause| clause.span);
        let error =
            formula.text.error("ambiguous-name", span, "a helper hides a macro that leads to it");
        self.naming.push(error.with_help("give the helper a name of its own"));
    }

    fn reach(&mut self) {
        self.naming = Report::default();
        self.out.defs.iter_mut().for_each(|def| def.uses = Uses::default());
        self.out.reached.clear();
        let own_helpers = self.out.defs.first().map_or(0, |formula| formula.helpers.len());
        (0..self.out.formulas + own_helpers).for_each(|id| self.mark(DefId(id)));
        let mut next = 0;
        while let Some(&id) = self.out.reached.get(next).filter(|_| !self.out.ast.names.is_empty())
        {
            next += 1;
            for clause in self.out.defs[id.0].results.clone() {
                for node in clause.nodes.clone() {
                    if let Kind::Name(name) = self.out.ast.nodes[node].kind
                        && !self.mend_link(node, name as usize, id)
                    {
                        self.bind(name as usize, id, (clause.nodes.len() == 1).then_some(node));
                    }
                }
            }
        }
    }

    /// Turns a link that leads nowhere into text. Returns whether a name was one.
    fn mend_link(&mut self, node: NodeId, index: usize, from: DefId) -> bool {
        let (link, def) = (&self.out.ast.names[index], &self.out.defs[from.0]);
        let aimed =
            || def.collection.and_then(|it| self.store.find(&format!("{}@{it}", link.name)));
        if !link.is_link || self.store.find(&link.name).or_else(aimed).is_some() {
            return false;
        }
        self.syntax.warn(|| {
            let message =
                format!("there is no table {}, so the link stays as text", quoted(&link.name));
            def.text
                .warning("missing-table", link.span, message)
                .with_help("load the file that has it too")
        });
        self.out.ast.nodes[node].kind = Kind::Text(link.span);
        true
    }

    fn mark(&mut self, id: DefId) {
        if !std::mem::replace(&mut self.out.defs[id.0].uses.reached, true) {
            self.out.reached.push(id);
        }
    }

    /// Resolves one use of a name. `alone` is its node, if that is all of its clause.
    fn bind(&mut self, index: usize, from: DefId, alone: Option<NodeId>) {
        let used = &self.out.ast.names[index];
        let (name, span, form, optional) = (used.name.clone(), used.span, used.form, used.optional);
        let function =
            matches!(form, Form::Call(Some(_))).then(|| Yielding::named(&name)).flatten();
        let target = match (self.look_up(name, from, span), function) {
            (Target::Def(id), Some(function))
                if self.out.defs[id.0].meaning == Meaning::Undefined =>
            {
                Target::Function(function)
            }
            (target, _) => target,
        };
        self.out.targets.resize(self.out.ast.names.len(), Target::Param(0));
        self.out.targets[index] = target;
        let Target::Def(id) = target else { return };
        self.mark(id);
        let uses = &mut self.out.defs[id.0].uses;
        uses.written |= matches!(form, Form::Write(_));
        uses.optional |= optional || form == Form::Write(Write::Set);

        let params = self.out.defs[id.0].params.clone();
        if let Some(node) = alone
            .filter(|_| self.out.is_formula(from) && form == Form::Call(None) && !params.is_empty())
        {
            let (text, span) = (self.out.defs[id.0].text, self.out.defs[id.0].span);
            let mut input_for = |param: &'a str| {
                let input = self.look_up_freely(param, text, span);
                let input = input.filter(|input| self.out.defs[input.0].meaning != Meaning::Macro);
                let input = input.unwrap_or_else(|| self.undefined(param.into(), text, span));
                self.mark(input);
                input
            };
            let inputs = params.into_iter().map(&mut input_for).collect();
            self.out.implied.insert(node, inputs);
        }
    }

    fn look_up(&mut self, name: Cow<'a, str>, from: DefId, span: Span) -> Target {
        let def = &self.out.defs[from.0];
        let (text, collection, family) = (def.text, def.collection, &self.out.defs[def.family.0]);
        let place = |params: &[&str]| params.iter().position(|param| *param == name);
        if let Some(own) = place(&def.params).filter(|_| def.family != from) {
            return Target::Param(family.params.len() + own);
        }
        if let Some(&helper) = self.out.helpers.get(&(def.family, name.clone())) {
            return Target::Def(helper);
        }
        if let Some(shared) = place(&family.params) {
            return Target::Param(shared);
        }
        if let Some(collection) = collection.filter(|_| !name.contains('@')) {
            let aimed = format!("{name}@{collection}");
            match self.look_up_freely(&aimed, text, span) {
                Some(id) => return Target::Def(id),
                None if self.store.is_declared(&aimed) => {
                    return Target::Def(self.undefined(aimed.into(), text, span));
                }
                None => {}
            }
        }
        let found = self.look_up_freely(&name, text, span);
        Target::Def(found.unwrap_or_else(|| self.undefined(name, text, span)))
    }

    /// The formula's own clause, then a helper in sight, then a stored definition.
    fn look_up_freely(&mut self, name: &str, text: &Text<'_>, span: Span) -> Option<DefId> {
        match self.out.in_sight(name) {
            [] => {}
            [only] => return Some(*only),
            &[first, second, ..] => {
                let defs = &self.out.defs;
                let [a, b] = [first, second].map(|helper| &defs[defs[helper.0].family.0]);
                self.naming.error(|| {
                    let [name, a_name, b_name] = [name, &a.name, &b.name].map(quoted);
                    let message = format!("{name} could be the helper of {a_name} or of {b_name}");
                    text.error("ambiguous-name", span, message)
                        .related(a.text.locate(defs[first.0].span), "one is defined here")
                        .with_help(format!("rename one, or define {name} in the formula"))
                });
                return Some(first);
            }
        }
        let stored = self.store.find(name)?;
        if let Some(&id) = self.out.loaded.get(&*stored.name) {
            return Some(id);
        }
        if self.out.ast.nodes.len() > MAX_OPS {
            if !std::mem::replace(&mut self.is_cut_short, true) {
                let message = format!("the macros used here come to over {MAX_OPS} terms");
                self.syntax.push(text.error("program-too-large", span, message));
            }
            return None;
        }
        let (head, body) =
            stored.parse(&mut self.out.ast, self.letters, self.settings, &mut self.syntax);
        let head = Head { name: Cow::Borrowed(&stored.name), ..head };
        let collection = stored.name.split_once('@').map(|(_, collection)| collection);
        let id = self.add_family(&stored.text, head, body, collection);
        self.out.loaded.insert(&stored.name, id);
        Some(id)
    }

    fn undefined(&mut self, name: Cow<'a, str>, text: &'a Text<'a>, span: Span) -> DefId {
        if let Some(&id) = self.out.undefined.get(&name) {
            return id;
        }
        let head = Head { name: name.clone(), span, ..Head::default() };
        let id = self.add(text, head, SmallVec::new(), DefId(self.out.defs.len()), None);
        self.out.defs[id.0].meaning = Meaning::Undefined;
        self.out.undefined.insert(name, id);
        id
    }
}

impl<'a> Resolved<'a> {
    /// The formula's own clause of this name, or else the helpers of the macros that it reaches.
    fn in_sight<'s>(&'s self, name: &'s str) -> &'s [DefId] {
        let helpers: &'s Map<(DefId, Cow<'s, str>), DefId> = &self.helpers;
        match helpers.get(&(FORMULA, Cow::Borrowed(name))) {
            Some(own) => std::slice::from_ref(own),
            None => self.exposed.get(name).map_or(&[], Vec::as_slice),
        }
    }

    /// The name by which a host sets a definition, or hears of its effect. A helper that shares its
    /// name with something else goes by its macro's too.
    pub fn public_name(&self, id: DefId) -> Cow<'_, str> {
        let def = &self.defs[id.0];
        if def.family == id || self.in_sight(&def.name) == [id] {
            return Cow::Borrowed(&def.name);
        }
        format!("{}/{}", self.defs[def.family.0].name, def.name).into()
    }

    pub fn is_formula(&self, id: DefId) -> bool {
        id.0 < self.formulas
    }

    /// The definition that a node names, and how.
    pub fn named(&self, node: NodeId) -> Option<(DefId, Form)> {
        let Kind::Name(name) = self.ast.nodes[node].kind else { return None };
        let Target::Def(id) = self.targets[name as usize] else { return None };
        Some((id, self.ast.names[name as usize].form))
    }

    /// The function that a node calls, if that is one that yields to users' names.
    pub fn function(&self, node: NodeId) -> Option<Yielding> {
        let Kind::Name(name) = self.ast.nodes[node].kind else { return None };
        if let Target::Function(function) = self.targets[name as usize] {
            Some(function)
        } else {
            None
        }
    }

    /// The parameter that a node in this definition reads.
    pub fn param(&self, within: DefId, node: NodeId) -> Option<Param> {
        let Kind::Name(name) = self.ast.nodes[node].kind else { return None };
        let Target::Param(place) = self.targets[name as usize] else { return None };
        Some(match place.checked_sub(self.inherited(within)) {
            Some(index) => Param { of: within, index },
            None => Param { of: self.defs[within.0].family, index: place },
        })
    }

    pub fn takes_pool(&self, param: Param) -> bool {
        let pools = self.defs[param.of.0].pool_params;
        pools.checked_shr(param.index as u32).is_some_and(|bits| bits & 1 == 1)
    }

    /// Whether a node in this definition gives dice as a value, whoever wants them: a `pool` loop, a
    /// parameter in braces, or a function such as `sets`.
    pub fn is_held_pool(&self, within: DefId, node: NodeId) -> bool {
        self.ast.nodes[node].kind == Kind::EndEach(Gather::Pool)
            || self.param(within, node).is_some_and(|param| self.takes_pool(param))
            || self.function(node).is_some_and(Yielding::gives_pool)
    }

    /// Every node of a definition, each after its operands.
    pub fn nodes_of(&self, id: DefId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.defs[id.0].results.iter().flat_map(|clause| clause.nodes.clone())
    }

    /// Every node in use, with the definition that it is in.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (DefId, NodeId)> {
        self.reached.iter().flat_map(|&def| self.nodes_of(def).map(move |node| (def, node)))
    }

    /// How many of its family's parameters come before a definition's own.
    pub fn inherited(&self, id: DefId) -> usize {
        let family = self.defs[id.0].family;
        if family == id { 0 } else { self.defs[family.0].params.len() }
    }
}
