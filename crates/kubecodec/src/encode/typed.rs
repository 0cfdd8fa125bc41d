//! Leaves managedFields out of a typed value while it is being serialized.

use std::fmt::{self, Write};

use serde::ser::{Error, SerializeMap, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

/// Serializes a value without `metadata.managedFields`, with no clone and no `Value` between.
///
/// This is for values that are encoded once; hold others as an [`Object`](crate::Object). The structs on
/// the way to the field are written as maps of unknown length, which suits JSON, YAML and CBOR.
/// A `serde_json::value::RawValue` on that way is an error, since the field could be hiding in it.
///
/// ```
/// use kubecodec::WithoutManagedFields;
///
/// let pod = serde_json::json!({"metadata": {"managedFields": [{}], "name": "web"}});
/// let json = serde_json::to_string(&WithoutManagedFields::object(&pod))?;
/// assert_eq!(json, r#"{"metadata":{"name":"web"}}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug)]
pub struct WithoutManagedFields<'a, T: ?Sized> {
    value: &'a T,
    level: Level,
}

/// Where on the way to managedFields a value stands.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    List,
    Items,
    Object,
    Metadata,
    ManagedFields,
}

impl Level {
    /// The key that leads on, and the level of its value.
    fn next(self) -> Option<(&'static str, Self)> {
        match self {
            Self::List => Some(("items", Self::Items)),
            Self::Object => Some(("metadata", Self::Metadata)),
            Self::Metadata => Some(("managedFields", Self::ManagedFields)),
            Self::Items | Self::ManagedFields => None,
        }
    }
}

impl<'a, T: ?Sized> WithoutManagedFields<'a, T> {
    /// For one object.
    pub fn object(value: &'a T) -> Self {
        Self { value, level: Level::Object }
    }

    /// For a list, whose objects are in `items`.
    pub fn list(value: &'a T) -> Self {
        Self { value, level: Level::List }
    }
}

impl<T: Serialize + ?Sized> Serialize for WithoutManagedFields<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(Omitting { inner: serializer, level: self.level })
    }
}

/// A serializer, or one of its parts, at some level.
struct Omitting<S> {
    inner: S,
    level: Level,
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) -> $output:ident;)*) => {
        $(fn $method(self $(, $argument: $type)*) -> Result<S::$output, S::Error> {
            self.inner.$method($($argument),*)
        })*
    };
}

type Name = &'static str;

impl<S: Serializer> Serializer for Omitting<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = Omitting<S::SerializeSeq>;
    type SerializeMap = Members<S::SerializeMap>;
    type SerializeStruct = Members<S::SerializeMap>;
    type SerializeTuple = S::SerializeTuple;
    type SerializeTupleStruct = S::SerializeTupleStruct;
    type SerializeTupleVariant = S::SerializeTupleVariant;
    type SerializeStructVariant = S::SerializeStructVariant;

    forward! {
        serialize_bool(value: bool) -> Ok;
        serialize_i8(value: i8) -> Ok;
        serialize_i16(value: i16) -> Ok;
        serialize_i32(value: i32) -> Ok;
        serialize_i64(value: i64) -> Ok;
        serialize_i128(value: i128) -> Ok;
        serialize_u8(value: u8) -> Ok;
        serialize_u16(value: u16) -> Ok;
        serialize_u32(value: u32) -> Ok;
        serialize_u64(value: u64) -> Ok;
        serialize_u128(value: u128) -> Ok;
        serialize_f32(value: f32) -> Ok;
        serialize_f64(value: f64) -> Ok;
        serialize_char(value: char) -> Ok;
        serialize_str(value: &str) -> Ok;
        serialize_bytes(value: &[u8]) -> Ok;
        serialize_none() -> Ok;
        serialize_unit() -> Ok;
        serialize_unit_struct(name: Name) -> Ok;
        serialize_unit_variant(name: Name, index: u32, variant: Name) -> Ok;
        serialize_tuple(length: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, length: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeTupleVariant;
        serialize_struct_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeStructVariant;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_some(&WithoutManagedFields { value, level: self.level })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_struct(name, &WithoutManagedFields { value, level: self.level })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, value)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        Ok(Omitting { inner: self.inner.serialize_seq(length)?, level: self.level })
    }

    fn serialize_map(self, _length: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        Ok(Members { inner: self.inner.serialize_map(None)?, next: self.level.next(), value_level: None })
    }

    fn serialize_struct(self, name: Name, _length: usize) -> Result<Self::SerializeStruct, S::Error> {
        if name.starts_with("$serde_json::") {
            return Err(S::Error::custom("cannot look for managedFields in raw JSON"));
        }
        self.serialize_map(None)
    }

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

impl<S: SerializeSeq> SerializeSeq for Omitting<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), S::Error> {
        match self.level {
            Level::Items => self.inner.serialize_element(&WithoutManagedFields::object(value)),
            _ => self.inner.serialize_element(value),
        }
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.inner.end()
    }
}

struct Members<M> {
    inner: M,
    next: Option<(&'static str, Level)>,
    /// The level of the value whose key was just seen, if that key leads on.
    value_level: Option<Level>,
}

impl<M: SerializeMap> Members<M> {
    #[inline]
    fn key<K: Serialize + ?Sized>(&mut self, key: &K, is: impl FnOnce(&str) -> bool) -> Result<(), M::Error> {
        self.value_level = self.next.filter(|(name, _)| is(name)).map(|(_, level)| level);
        if self.value_level == Some(Level::ManagedFields) { Ok(()) } else { self.inner.serialize_key(key) }
    }
}

impl<M: SerializeMap> SerializeMap for Members<M> {
    type Ok = M::Ok;
    type Error = M::Error;

    fn serialize_key<K: Serialize + ?Sized>(&mut self, key: &K) -> Result<(), M::Error> {
        self.key(key, |name| serializes_as(key, name))
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), M::Error> {
        match self.value_level {
            None => self.inner.serialize_value(value),
            Some(Level::ManagedFields) => Ok(()),
            Some(level) => self.inner.serialize_value(&WithoutManagedFields { value, level }),
        }
    }

    fn end(self) -> Result<M::Ok, M::Error> {
        self.inner.end()
    }
}

impl<M: SerializeMap> SerializeStruct for Members<M> {
    type Ok = M::Ok;
    type Error = M::Error;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: Name, value: &T) -> Result<(), M::Error> {
        self.key(key, |name| name == key)?;
        self.serialize_value(value)
    }

    fn end(self) -> Result<M::Ok, M::Error> {
        self.inner.end()
    }
}

/// Compares a key of any type with `name`, through the serializer that serde has for `fmt::Formatter`.
fn serializes_as<K: Serialize + ?Sized>(key: &K, name: &str) -> bool {
    struct Expecting<'a>(&'a str);
    impl Write for Expecting<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 = self.0.strip_prefix(text).ok_or(fmt::Error)?;
            Ok(())
        }
    }
    let mut expecting = Expecting(name);
    write!(expecting, "{}", fmt::from_fn(|formatter| key.serialize(formatter))).is_ok()
        && expecting.0.is_empty()
}
