//! What the operands of an instruction may point at.

use super::{
    ConstantId, Function, FunctionId, Global, GroupId, Local, PoolId, TextId, Unit, ValueLocal,
};
use crate::base::number::{self, Binary, Compare, Unary};
use crate::base::value::Kind;
use crate::dice::{Group, Pool};

/// What an instruction's operands may refer to.
pub(super) struct Scope<'a> {
    pub unit: &'a Unit,
    pub function: Function,
    /// How many of the first functions are formulas.
    pub formulas: usize,
}

impl Scope<'_> {
    pub fn pool(&self, id: PoolId) -> &Pool {
        &self.unit.pools[id.index()].dice
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.unit.groups[id.index()].dice
    }

    pub fn params(&self, id: FunctionId) -> usize {
        self.unit.functions[id.index()].numbers.params as usize
    }
}

/// Part of an instruction that may point at nothing.
pub(super) trait Reference: Copy {
    fn exists(self, _: &Scope<'_>) -> bool {
        true
    }
}

macro_rules! operands {
    ($($type:ty $(: |$this:ident, $scope:pat_param| $exists:expr)?;)*) => {$(
        impl Reference for $type {$(
            fn exists(self, $scope: &Scope<'_>) -> bool {
                let $this = self;
                $exists
            }
        )?}
    )*};
}

operands! {
    u8; u32; i32; Unary; Binary; Compare; Kind;
    f64: |x, _| number::checked(x).is_ok_and(|valid| valid.to_bits() == x.to_bits());
    TextId: |id, scope| id.index() < scope.unit.texts.len();
    PoolId: |id, scope| id.index() < scope.unit.pools.len();
    GroupId: |id, scope| id.index() < scope.unit.groups.len();
    ConstantId: |id, scope| id.index() < scope.unit.constants.len();
    Global: |id, scope| id.0 < scope.unit.globals;
    Local: |id, scope| id.0 < scope.function.numbers.count;
    ValueLocal: |id, scope| scope.function.values.is_some_and(|values| id.0 < values.count);
    // A formula yields its results, so it cannot run twice.
    FunctionId: |id, scope| id.index() >= scope.formulas
        && scope.unit.functions.get(id.index()).is_some_and(|callee| callee.values.is_none());
}
