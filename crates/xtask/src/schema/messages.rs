//! Turns the Go structs of one release into messages. Whatever the table cannot express is an error.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::go::{Markers, Packages, StructField, Type, TypeDeclaration};
use super::naming::{ApiPackage, special_type};
use super::rules;

const KIND_MARKER: (&str, &str) = ("k8s:deepcopy-gen:interfaces", "k8s.io/apimachinery/pkg/runtime.Object");
/// Go allows no cycle of named types, but the parser does not check that.
const MAX_RENAMINGS: usize = 20;

#[derive(Default)]
pub struct Message {
    pub place: String,
    pub package: String,
    pub form: &'static str,
    pub api_version: Option<String>,
    pub markers: Markers,
    pub map_type: Option<String>,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub place: String,
    pub number: u32,
    pub name: String,
    /// In Go's notation.
    pub ty: String,
    pub options: Vec<String>,
}

/// Every kind that has a protobuf form, and the messages that it uses, by name.
pub fn read(packages: &Packages) -> Result<BTreeMap<String, Message>> {
    let mut reader = Reader { packages, messages: BTreeMap::new() };
    for (path, package) in &packages.0 {
        let Some(api) = ApiPackage::parse(path) else { continue };
        for (name, declaration) in &package.types {
            if reader.is_kind(declaration).with_context(|| declaration.place.clone())? {
                let group = package.constants.get("GroupName");
                let group = group.with_context(|| format!("{}: no constant GroupName", declaration.place))?;
                let api_version = format!("{}/{}", group.trim_matches('"'), api.version);
                let name = reader.add_message(path, name)?;
                let message = reader.messages.entry(name).or_default();
                message.markers = declaration.generator_markers.clone();
                message.api_version = Some(api_version.trim_start_matches('/').to_owned());
            }
        }
    }
    Ok(reader.messages)
}

struct Reader<'a> {
    packages: &'a Packages,
    messages: BTreeMap<String, Message>,
}

/// A type with its names looked up.
enum Shape<'a> {
    Scalar(&'static str),
    /// A struct that is one value in the table.
    Special(&'static str),
    /// A struct, or a slice that protobuf wraps in a message.
    Message {
        package: &'a str,
        name: &'a str,
        body: &'a Type,
    },
    Unnamed(&'a Type),
}

impl<'a> Reader<'a> {
    fn is_kind(&self, declaration: &'a TypeDeclaration) -> Result<bool> {
        let (key, interface) = KIND_MARKER;
        if declaration.is_alias || !declaration.generator_markers.all(key).any(|value| value == interface) {
            return Ok(false);
        }
        let Type::Struct(fields) = self.body(&declaration.ty)? else { return Ok(false) };
        // Table has no protobuf form, and the `kind` of an ObjectReference is that of another object.
        Ok(fields.iter().any(|field| field.tag("protobuf").is_some())
            && !fields.iter().any(|field| field.name == "Kind"))
    }

    fn body(&self, ty: &'a Type) -> Result<&'a Type> {
        Ok(match self.shape(ty)? {
            Shape::Message { body, .. } | Shape::Unnamed(body) => body,
            Shape::Scalar(_) | Shape::Special(_) => ty,
        })
    }

    fn shape(&self, mut ty: &'a Type) -> Result<Shape<'a>> {
        let mut defined = None;
        for _ in 0..MAX_RENAMINGS {
            let Type::Named { package, name } = ty else {
                return Ok(match (ty, defined) {
                    (Type::Slice(element), _) if is_byte(element) => Shape::Scalar("bytes"),
                    (Type::Struct(_), Some((package, name, _)))
                    | (Type::Slice(_), Some((package, name, true))) => {
                        Shape::Message { package, name, body: ty }
                    }
                    _ => Shape::Unnamed(ty),
                });
            };
            if let Some(scalar) = scalar(name) {
                return Ok(Shape::Scalar(scalar));
            }
            if let Some(special) = special_type(package, name) {
                ensure!(defined.is_none(), "a type that is defined as {name} is not supported");
                return Ok(Shape::Special(special));
            }
            let declaration = self.packages.declaration(package, name)?;
            if !declaration.is_alias {
                let is_wrapped = declaration.generator_markers.get("protobuf.nullable") == Some("true");
                defined = defined.or(Some((package.as_str(), name.as_str(), is_wrapped)));
            }
            ty = &declaration.ty;
        }
        bail!("the type is defined as itself")
    }

    fn add_message(&mut self, package: &str, type_name: &str) -> Result<String> {
        let api =
            ApiPackage::parse(package).with_context(|| format!("{package}.{type_name} is no API type"))?;
        let name = format!("{}.{type_name}", api.prefix());
        if !self.messages.contains_key(&name) {
            // Entered first, since a message can contain itself.
            self.messages.insert(name.clone(), Message::default());
            let message = self.describe(package, type_name)?;
            self.messages.insert(name.clone(), message);
        }
        Ok(name)
    }

    fn describe(&mut self, package: &str, name: &str) -> Result<Message> {
        let declaration = self.packages.declaration(package, name)?;
        let place = || declaration.place.clone();
        let mut message =
            Message { place: place(), package: package.to_owned(), form: "union", ..Message::default() };
        let fields = match self.body(&declaration.ty).with_context(place)? {
            Type::Struct(fields) => fields,
            Type::Slice(element) => {
                let ty = format!("[]{}", self.value_type(element).with_context(place)?);
                message.fields.push(Field {
                    place: place(),
                    number: 1,
                    name: "items".into(),
                    ty,
                    options: Vec::new(),
                });
                return Ok(message);
            }
            _ => bail!("{}: {name} is not a struct", place()),
        };
        if !name.starts_with("JSONSchemaPropsOr") {
            let has_own_json =
                self.packages.0[package].methods.contains(&(name.into(), "MarshalJSON".into()));
            ensure!(!has_own_json, "{}: {name} has a JSON form of its own", place());
            message.form = "struct";
        }
        message.map_type = rules::map_type(&declaration.markers).with_context(place)?;
        for field in fields {
            if field.is_embedded && field.name == "TypeMeta" && field.tag("protobuf").is_none() {
                message.form = "object";
            } else if field.tag("json") != Some("-") {
                let described = self.field(package, field, message.form == "union");
                message.fields.push(described.with_context(|| format!("{}: {}", field.place, field.name))?);
            }
        }
        Ok(message)
    }

    fn field(&mut self, package: &str, field: &'a StructField, is_variant: bool) -> Result<Field> {
        let number = field.tag("protobuf").and_then(|tag| tag.split(',').nth(1)?.parse().ok());
        let number = number.context("no protobuf number")?;
        let mut json = field.tag("json").unwrap_or_default().split(',');
        let json_name = json.next().filter(|name| !name.is_empty());
        let json: Vec<_> = json.collect();
        if let Some(option) =
            json.iter().find(|option| !["omitempty", "omitzero", "inline", ""].contains(option))
        {
            bail!("the JSON option `{option}` is not supported");
        }
        let (omitempty, omitzero) = (json.contains(&"omitempty"), json.contains(&"omitzero"));
        let is_inline = field.is_embedded && json_name.is_none();
        let presence = match self.shape(&field.ty)? {
            Shape::Message { body: Type::Struct(_), .. } if is_inline => Some("inline"),
            _ if is_inline => bail!("only a struct can be inline"),
            Shape::Special("Time") if omitzero => Some("omitempty"),
            // `omitempty` never drops a struct.
            Shape::Special(_) | Shape::Message { body: Type::Struct(_), .. } => {
                ensure!(!omitzero, "`omitzero` is not supported on structs");
                None
            }
            Shape::Scalar("bytes")
            | Shape::Message { .. }
            | Shape::Unnamed(Type::Slice(_) | Type::Map(..)) => {
                ensure!(omitempty || !omitzero, "`omitzero` is not supported on this type");
                omitempty.then_some("omitempty")
            }
            _ => (omitempty || omitzero).then_some("omitempty"),
        };
        let ty = self.field_type(&field.ty)?;
        let mut options: Vec<_> = presence.into_iter().map(str::to_owned).collect();
        if !is_inline && !is_variant {
            options.extend(rules::of_field(field, &ty, omitempty, &self.packages.0[package])?);
        }
        let name = json_name.unwrap_or(&field.name).to_owned();
        Ok(Field { place: field.place.clone(), number, name, ty, options })
    }

    fn field_type(&mut self, ty: &'a Type) -> Result<String> {
        let (prefix, element) = match self.shape(ty)? {
            Shape::Unnamed(Type::Pointer(element)) => ("*", &**element),
            Shape::Unnamed(Type::Slice(element)) => ("[]", &**element),
            Shape::Unnamed(Type::Map(key, element)) => {
                ensure!(matches!(self.shape(key)?, Shape::Scalar("string")), "a map's keys must be strings");
                ("map[string]", &**element)
            }
            _ => ("", ty),
        };
        Ok(format!("{prefix}{}", self.value_type(element)?))
    }

    /// The wire type follows from the Go type; the one in the `protobuf` tag is often wrong.
    fn value_type(&mut self, ty: &'a Type) -> Result<String> {
        match self.shape(ty)? {
            Shape::Scalar(name) | Shape::Special(name) => Ok(name.to_owned()),
            Shape::Message { package, name, .. } => self.add_message(package, name),
            Shape::Unnamed(_) => bail!("this type is not supported"),
        }
    }
}

fn is_byte(ty: &Type) -> bool {
    matches!(ty, Type::Named { name, .. } if name == "byte" || name == "uint8")
}

fn scalar(name: &str) -> Option<&'static str> {
    Some(match name {
        "bool" => "bool",
        "int32" => "int32",
        "int64" => "int64",
        "float64" => "double",
        "string" => "string",
        _ => return None,
    })
}
