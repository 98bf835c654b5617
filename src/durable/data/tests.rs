use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    fmt::Debug,
};

use serde::{Deserialize, Serialize};

use super::*;
use crate::base::hash::Hasher;

fn bytes_of<T: Data>(value: &T) -> Bytes {
    let mut bytes = Bytes::new();
    encode(value, &mut bytes);
    bytes
}

fn hash_of<T: Data>(value: &T) -> u64 {
    let mut hasher = Hasher::default();
    hash(&bytes_of(value), &mut hasher);
    hasher.finish()
}

#[track_caller]
fn assert_comes_back<T: Data + PartialEq + Debug>(value: T) {
    assert_eq!(decode::<T>(&bytes_of(&value)).unwrap(), value);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Unit;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Leaf,
    One(Box<Tree>),
    Two(i8, char),
    Named { weight: f64, label: Option<String> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(u8),
    Pair { unit: Option<Unit>, tree: Tree },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Hit {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        damage: Option<u8>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    id: u8,
    #[serde(flatten)]
    rest: HashMap<String, u8>,
}

fn trees() -> Vec<Tree> {
    let named = Tree::Named { weight: 0.5, label: Some("a\nb".into()) };
    vec![Tree::Leaf, Tree::One(Tree::Leaf.into()), Tree::Two(-100, 'é'), named]
}

fn flat() -> Flat {
    Flat { id: 1, rest: (0..30).map(|it| (it.to_string(), it)).collect() }
}

#[test]
fn every_shape_of_value_comes_back() {
    assert_comes_back(((), Unit, true, u64::MAX, i64::MIN, f32::INFINITY, [0_u8; 0]));
    assert_comes_back((u128::MAX, 7_u128, i128::MIN, -7_i128, i128::from(u64::MAX)));
    assert_comes_back((trees(), BTreeMap::from([((1, 2), "x".repeat(70_000))])));
    assert_comes_back(std::ffi::CString::new("bytes").unwrap());
    assert_comes_back([None, Some(None), Some(Some(None)), Some(Some(Some(())))]);
    assert_comes_back((Untagged::Number(3), Untagged::Pair { unit: Some(Unit), tree: Tree::Leaf }));
    assert_comes_back([Tagged::Hit { damage: None }, Tagged::Hit { damage: Some(1) }]);
    assert_comes_back(flat());
    assert_comes_back(());
}

#[test]
fn another_implementation_reads_and_writes_the_same_bytes() {
    let value = (trees(), u128::MAX / 2, Some(-3), BTreeMap::from([(300, 1.5_f32)]));
    assert_eq!(bytes_of(&value)[..], rmp_serde::to_vec_named(&value).unwrap());
    assert_eq!(rmp_serde::from_slice::<Flat>(&bytes_of(&flat())).unwrap(), flat());
}

#[test]
fn equal_hash_tables_have_equal_bytes_and_the_order_of_a_list_counts() {
    let table = || HashMap::<u8, HashSet<u8>>::from_iter((0..30).map(|it| (it, (0..it).collect())));
    assert_eq!(bytes_of(&table()), bytes_of(&table()));
    assert_comes_back(table());
    let other_crates = || foldhash::HashSet::<u8>::from_iter(0..30);
    assert_eq!(bytes_of(&other_crates()), bytes_of(&HashSet::<u8>::from_iter(0..30)));

    let sets = [HashSet::from([2]), HashSet::from([1])];
    assert_comes_back((Vec::from(sets.clone()), VecDeque::from(sets), vec![2, 1]));
    assert_ne!(hash_of(&vec![1, 2]), hash_of(&vec![2, 1]));
}

#[test]
fn a_flattened_hash_map_has_one_hash_and_one_text() {
    assert_eq!(hash_of(&flat()), hash_of(&flat()));
    assert_ne!(hash_of(&flat()), hash_of(&Flat { id: 2, ..flat() }));
    assert_eq!(text(&bytes_of(&flat())), text(&bytes_of(&flat())));
}

#[test]
fn text_is_one_line() {
    assert_eq!(
        text(&bytes_of(&(trees(), Some(())))),
        r#"[["Leaf", {"One": "Leaf"}, {"Two": [-100, "é"]}, {"Named": {"weight": 0.5, "label": "a\nb"}}], Some(null)]"#
    );
}

#[test]
fn what_can_be_written_can_be_read_up_to_the_limit_on_nesting() {
    let tree = |depth| (0..depth).fold(Tree::Leaf, |tree, _| Tree::One(tree.into()));
    assert_comes_back(tree(256));
    let error = try_encode(&tree(257), &mut Bytes::new()).unwrap_err();
    assert!(error.to_string().contains("limit of 256"));

    let forged = b"\x81\xa3One".repeat(100_000);
    assert!(decode::<Tree>(&forged).unwrap_err().to_string().contains("limit of 256"));
    #[derive(Serialize, Deserialize)]
    struct Endless(Option<Box<Endless>>);
    assert!(decode::<Endless>(&[1]).is_err());
}

#[test]
fn a_value_must_use_all_its_bytes_and_no_more() {
    assert_eq!(decode::<u8>(&[1]).unwrap(), 1);
    assert!(decode::<u8>(&[1, 2]).is_err());
    assert!(decode::<(u8,)>(&bytes_of(&(1, 2))).is_err());
    assert!(decode::<Vec<()>>(&[0xdd, 0xff, 0xff, 0xff, 0xff]).is_err());
}

#[test]
fn sized_values_of_any_length_come_back_in_order() {
    let values = [0, 1, 123, 124, 125, 20_000].map(|length| vec![7_u8; length]);
    let mut bytes = Bytes::new();
    for value in &values {
        push_sized(&mut bytes, |bytes| encode(value, bytes));
    }
    assert!(all_sized(&bytes).map(|it| decode::<Vec<u8>>(it).unwrap()).eq(values));
}

#[test]
fn a_wide_number_keeps_its_sign_through_a_change_of_type() {
    assert!(decode::<i128>(&bytes_of(&u128::MAX)).is_err());
    assert!(decode::<u128>(&bytes_of(&i128::MIN)).is_err());
    assert_eq!(decode::<u128>(&bytes_of(&i128::MAX)).unwrap(), u128::MAX / 2);
}

#[test]
fn a_unit_struct_or_variant_may_gain_fields_that_have_defaults() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Marked {
        #[serde(default)]
        turns: u32,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Patched {
        Leaf {
            #[serde(default)]
            age: u32,
        },
    }
    assert_eq!(decode::<Marked>(&bytes_of(&Unit)).unwrap(), Marked { turns: 0 });
    assert_eq!(decode::<Patched>(&bytes_of(&Tree::Leaf)).unwrap(), Patched::Leaf { age: 0 });
}

#[test]
fn a_hash_map_in_a_tagged_enum_hashes_alike_in_any_order() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Item {
        Bag(HashMap<String, u32>),
    }
    let bag = || Item::Bag((0..50).map(|it| (it.to_string(), it)).collect());
    assert_eq!(hash_of(&bag()), hash_of(&bag()));
}

#[test]
fn nans_that_hash_apart_read_apart() {
    assert_ne!(text(&bytes_of(&f32::NAN)), text(&bytes_of(&-f32::NAN)));
}

#[test]
fn a_float_is_narrowed_only_if_it_fits() {
    for number in [1.5, f64::INFINITY] {
        assert_eq!(decode::<f32>(&bytes_of(&number)).unwrap(), number as f32);
    }
    assert!(decode::<f32>(&bytes_of(&1e300)).is_err());
}

#[test]
fn a_hash_map_that_is_written_as_pairs_has_the_same_bytes_in_any_order() {
    let pairs = || {
        let (map, mut bytes) = (HashMap::<u8, u8>::from_iter((0..30).zip(0..)), Bytes::new());
        serde::Serializer::collect_seq(&mut Writer::new(&mut bytes), map.iter()).unwrap();
        bytes
    };
    assert_eq!(pairs(), pairs());
}
