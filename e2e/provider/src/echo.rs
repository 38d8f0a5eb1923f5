//! A resource that gives back what it gets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cdk_provider::{Lifecycle, PlainValue, Resource, Result};

#[derive(PlainValue, Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    FreeOfCharge,
    #[resource(rename = "GOLD")]
    Gold,
}

#[derive(PlainValue, Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub r#type: Tier,
    #[resource(default = 3)]
    pub size: i64,
    pub note: Option<String>,
}

#[derive(PlainValue, Debug, Clone, PartialEq)]
pub struct Numbers {
    pub i8: i8,
    pub i16: i16,
    pub i32: i32,
    pub i64: i64,
    pub i128: i128,
    pub isize: isize,
    pub u8: u8,
    pub u16: u16,
    pub u32: u32,
    pub u64: u64,
    pub u128: u128,
    pub usize: usize,
    pub f32: f32,
    pub f64: f64,
}

#[derive(PlainValue, Debug, Clone, PartialEq)]
pub struct Everything {
    pub text: String,
    pub flag: bool,
    pub numbers: Numbers,
    pub part: Option<Part>,
    pub list: Vec<Option<String>>,
    pub parts: Vec<Part>,
    pub set: BTreeSet<Part>,
    pub map: BTreeMap<String, Part>,
    pub deep: BTreeMap<String, Vec<BTreeSet<Part>>>,
    pub hash_set: HashSet<u128>,
    pub hash_map: HashMap<String, f64>,
}

impl Everything {
    /// Text that is equal only for equal values, and that none of the code under test has made.
    pub fn description(&self) -> String {
        let set = BTreeSet::from_iter(&self.hash_set);
        let map = BTreeMap::from_iter(&self.hash_map);
        let rest = Self { hash_set: HashSet::new(), hash_map: HashMap::new(), ..self.clone() };
        format!("{rest:?} {set:?} {map:?}")
    }
}

#[derive(Resource)]
pub struct Echo {
    pub value: Everything,
}

#[derive(PlainValue)]
pub struct Echoed {
    pub copy: Everything,
    pub seen: String,
}

impl Lifecycle for Echo {
    type State = Echoed;

    fn create(&self) -> Result<Echoed> {
        Ok(Echoed { copy: self.value.clone(), seen: self.value.description() })
    }

    fn read(self, echoed: Echoed) -> Result<Option<(Self, Echoed)>> {
        Ok(Some((Self { value: echoed.copy.clone() }, echoed)))
    }

    fn update(&self, before: &Self, echoed: Echoed) -> Result<Echoed> {
        assert_eq!(before.value.description(), echoed.seen);
        self.create()
    }

    fn delete(&self, _: Echoed) -> Result<()> {
        Ok(())
    }
}
