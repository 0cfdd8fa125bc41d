//! The declarations of Go packages: types with their tags and comment markers, and string constants.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow};
use gosyn::ast::{self, Declaration, Expression};

/// By import path.
#[derive(Default)]
pub struct Packages(pub BTreeMap<String, Package>);

#[derive(Default)]
pub struct Package {
    pub types: BTreeMap<String, TypeDeclaration>,
    /// The literal of each constant that has one, quotes included.
    pub constants: BTreeMap<String, String>,
    /// As type and method.
    pub methods: BTreeSet<(String, String)>,
}

pub struct TypeDeclaration {
    /// `FILE:LINE`
    pub place: String,
    pub is_alias: bool,
    pub ty: Type,
    /// Those of the comment directly above.
    pub markers: Markers,
    /// Those of that comment and of the one before it, where code generators look too.
    pub generator_markers: Markers,
}

pub enum Type {
    /// A predeclared type has the package that mentions it.
    Named {
        package: String,
        name: String,
    },
    Pointer(Box<Type>),
    Slice(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Vec<StructField>),
    /// An error only if an API type uses it.
    Other,
}

pub struct StructField {
    pub place: String,
    pub name: String,
    pub is_embedded: bool,
    pub ty: Type,
    pub markers: Markers,
    tags: String,
}

/// Comment lines such as `+listType=map`, without the plus.
#[derive(Clone, Default)]
pub struct Markers(Vec<String>);

impl Markers {
    /// A marker without `=` has an empty value.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let pairs = self.0.iter().map(|marker| marker.split_once('=').unwrap_or((marker, "")));
        pairs.filter(move |(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).next()
    }
}

impl StructField {
    pub fn tag(&self, key: &str) -> Option<&str> {
        let (_, rest) = self.tags.split_once(&format!("{key}:\""))?;
        rest.split('"').next()
    }
}

impl Packages {
    pub fn add_file(&mut self, import_path: &str, file_name: &str, text: &str) -> Result<()> {
        let path = format!("{import_path}/{file_name}");
        let file =
            gosyn::parse_source(text).map_err(|error| syntax_error(&path, text, &error.to_string()))?;
        let source = Source::new(import_path, &path, text, &file);
        let package = self.0.entry(import_path.to_owned()).or_default();
        for declaration in &file.decl {
            match declaration {
                Declaration::Type(group) => {
                    package.types.extend(group.specs.iter().map(|spec| source.declaration(spec)));
                }
                Declaration::Const(group) => {
                    for (name, value) in
                        group.specs.iter().flat_map(|spec| spec.name.iter().zip(&spec.values))
                    {
                        if let Expression::BasicLit(literal) = value {
                            package.constants.insert(name.name.clone(), literal.value.clone());
                        }
                    }
                }
                Declaration::Function(function) => {
                    let receiver = function.recv.iter().flat_map(|receivers| &receivers.list).next();
                    if let Some(name) = receiver.and_then(|field| source.ty(&field.typ).name()) {
                        package.methods.insert((name, function.name.name.clone()));
                    }
                }
                Declaration::Variable(_) => {}
            }
        }
        Ok(())
    }

    pub fn declaration(&self, package: &str, name: &str) -> Result<&TypeDeclaration> {
        let found = self.0.get(package).and_then(|package| package.types.get(name));
        found.with_context(|| format!("the type {name} of {package} is not supported"))
    }
}

/// The parser counts a line again each time that it backtracks. So the line is found as the end of the shortest
/// part of the file that fails in the same way.
fn syntax_error(path: &str, text: &str, error: &str) -> anyhow::Error {
    let fails_alike = |part| gosyn::parse_source(part).is_err_and(|other| other.to_string() == error);
    let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = ends.partition_point(|&end| !fails_alike(&text[..=end])) + 1;
    anyhow!("{path}:{line}: this is not Go: {}", error.split_once(' ').map_or(error, |(_place, cause)| cause))
}

impl Type {
    fn name(&self) -> Option<String> {
        match self {
            Self::Named { name, .. } => Some(name.clone()),
            Self::Pointer(target) => target.name(),
            _ => None,
        }
    }
}

struct Source<'a> {
    package: &'a str,
    path: &'a str,
    lines: Vec<&'a str>,
    /// In characters, as the parser counts.
    line_starts: Vec<usize>,
    /// The lines that hold nothing but a comment.
    comments: BTreeMap<usize, &'a str>,
    imports: BTreeMap<&'a str, &'a str>,
}

impl<'a> Source<'a> {
    fn new(package: &'a str, path: &'a str, text: &'a str, file: &'a ast::File) -> Self {
        let breaks = text.chars().enumerate().filter(|&(_, character)| character == '\n');
        let line_starts = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).collect();
        let imports = file.imports.iter().map(|import| {
            let path = import.path.value.trim_matches('"');
            let last = path.rsplit('/').next().unwrap_or(path);
            (import.name.as_ref().map_or(last, |name| &name.name), path)
        });
        let imports = imports.collect();
        let lines = text.split('\n').collect();
        let mut source = Self { package, path, lines, line_starts, comments: BTreeMap::new(), imports };
        for comment in &file.comments {
            let line = source.line(comment.pos);
            if let Some(text) = source.lines[line].trim().strip_prefix("//") {
                source.comments.insert(line, text.trim());
            }
        }
        source
    }

    fn line(&self, position: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= position) - 1
    }

    fn place(&self, line: usize) -> String {
        format!("{}:{}", self.path, line + 1)
    }

    /// The first line of the comment that ends directly above `line`.
    fn comment_start(&self, line: usize) -> usize {
        (0..line).rev().take_while(|above| self.comments.contains_key(above)).last().unwrap_or(line)
    }

    fn markers(&self, start: usize, end: usize) -> Markers {
        let texts = self.comments.range(start..end).filter_map(|(_, text)| text.strip_prefix('+'));
        // A marker can be followed by a comment of its own.
        Markers(texts.map(|text| text.split(" //").next().unwrap_or(text).trim().to_owned()).collect())
    }

    fn declaration(&self, spec: &ast::TypeSpec) -> (String, TypeDeclaration) {
        let line = self.line(spec.name.pos);
        let start = self.comment_start(line);
        let gap = start.checked_sub(1).filter(|&above| self.lines[above].trim().is_empty());
        let declaration = TypeDeclaration {
            place: self.place(line),
            is_alias: spec.alias,
            ty: if spec.params.list.is_empty() { self.ty(&spec.typ) } else { Type::Other },
            markers: self.markers(start, line),
            generator_markers: self.markers(gap.map_or(start, |gap| self.comment_start(gap)), line),
        };
        (spec.name.name.clone(), declaration)
    }

    fn ty(&self, expression: &Expression) -> Type {
        let boxed = |expression| Box::new(self.ty(expression));
        let named = |package: &str, name: &ast::Ident| Type::Named {
            package: package.to_owned(),
            name: name.name.clone(),
        };
        match expression {
            Expression::Ident(name) => named(self.package, name),
            Expression::Selector(ast::Selector { x, sel, .. }) => match &**x {
                Expression::Ident(import) => {
                    self.imports.get(&*import.name).map_or(Type::Other, |package| named(package, sel))
                }
                _ => Type::Other,
            },
            Expression::TypePointer(pointer) => Type::Pointer(boxed(&pointer.typ)),
            Expression::Star(pointer) => Type::Pointer(boxed(&pointer.right)),
            Expression::TypeSlice(slice) => Type::Slice(boxed(&slice.typ)),
            Expression::TypeMap(map) => Type::Map(boxed(&map.key), boxed(&map.val)),
            Expression::TypeStruct(body) => {
                Type::Struct(body.fields.iter().flat_map(|field| self.fields(field)).collect())
            }
            _ => Type::Other,
        }
    }

    /// One declaration can have several names.
    fn fields(&self, field: &ast::Field) -> Vec<StructField> {
        let line = self.line(field.name.first().map_or_else(|| field.typ.pos(), |name| name.pos));
        let named = |name| StructField {
            place: self.place(line),
            name,
            is_embedded: field.name.is_empty(),
            ty: self.ty(&field.typ),
            markers: self.markers(self.comment_start(line), line),
            tags: field.tag.as_ref().map(|tag| tag.value.clone()).unwrap_or_default(),
        };
        if field.name.is_empty() {
            return vec![named(self.ty(&field.typ).name().unwrap_or_default())];
        }
        field.name.iter().map(|name| named(name.name.clone())).collect()
    }
}
