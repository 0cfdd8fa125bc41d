//! Kinds whose versions are structs.

mod awaited;
mod create_only;
mod json;
mod rules;
mod versions;

use std::fmt::{self, Display};
use std::sync::Arc;

use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::{Cause, Error, Object, ResourceBuilder};
use rules::{Fill, Shared, TypedRules, Validate};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use versions::{Step, Version, Versions, step};

use super::Kind;

/// A struct for a whole object, with its `metadata`. Every type with these bounds is one.
pub trait Typed: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Typed for T {}

type AddHook<T> = Box<dyn FnOnce(Kind, Arc<TypedRules<T>>) -> Kind + Send>;

/// Makes a [`Kind`] whose versions are structs. `T` is the version that is stored, and the one that all hooks get.
///
/// A write is a 422 unless its object fits the schema and the struct of its own version and of `T`, and every other
/// version can show it. So hooks and conversions get whole objects only.
///
/// ```
/// use kubecodec::Cause;
/// use kubecodec_apiserver::TypedKind;
/// use serde_json::{Value, json};
///
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Gear {
///     metadata: Value,
///     teeth: Option<u8>,
/// }
///
/// let schema = json!({"type": "object", "properties": {"teeth": {"type": "integer"}}});
/// let crd = json!({"spec": {
///     "group": "example.com", "scope": "Cluster", "names": {"kind": "Gear", "plural": "gears"},
///     "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
/// }});
/// let gears = TypedKind::<Gear>::from_crd(&crd)
///     .defaults(|gear| _ = gear.teeth.get_or_insert(12))
///     .validate(|gear, _old| (gear.teeth < Some(3)).then(|| Cause::invalid("teeth", "too few")))
///     .build()?;
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[must_use]
pub struct TypedKind<T> {
    /// One for each version.
    crds: Vec<Result<Object, Error>>,
    /// For each version but the first.
    steps: Vec<[Step; 2]>,
    adjust: Box<dyn Fn(ResourceBuilder) -> ResourceBuilder + Send>,
    defaults: Vec<Fill<T>>,
    validations: Vec<Validate<T>>,
    hooks: Vec<AddHook<T>>,
}

#[cfg(feature = "kube5")]
impl<T: Typed> TypedKind<T> {
    /// A kind with the names, schema, columns and subresources that kube's `#[derive(CustomResource)]` gives `T`.
    #[expect(clippy::new_without_default, reason = "a kind has no default")]
    pub fn new() -> Self
    where
        T: kube::CustomResourceExt,
    {
        Self::from_crd(&T::crd())
    }

    /// Serves the same objects as `V` too, by `From` or `TryFrom` in both directions. See
    /// [`version_from_crd`](Self::version_from_crd).
    pub fn version<V>(self) -> Self
    where
        V: Typed + kube::CustomResourceExt + TryFrom<T, Error: Display + 'static>,
        T: TryFrom<V, Error: Display + 'static>,
    {
        self.version_from_crd(&V::crd(), T::try_from, V::try_from)
    }
}

impl<T: Typed> TypedKind<T> {
    /// A kind with the names, schema, columns and subresources of a CustomResourceDefinition that has one version.
    pub fn from_crd(crd: &(impl Serialize + ?Sized)) -> Self {
        Self {
            crds: vec![Object::from_serde(crd)],
            steps: Vec::new(),
            adjust: Box::new(|version| version),
            defaults: Vec::new(),
            validations: Vec::new(),
            hooks: Vec::new(),
        }
    }

    /// Serves the same objects in the one version of `crd` too. An error of a conversion is a 422. Let it be a
    /// [`Cause`] to name the field, which otherwise is `spec`.
    ///
    /// The server keeps the metadata, of which a conversion can change only the labels and annotations. Conversions
    /// must have no effects: they also run on variations of an object, by which an apply finds the owners of fields.
    pub fn version_from_crd<V: Typed, E: Display + 'static, F: Display + 'static>(
        mut self,
        crd: &(impl Serialize + ?Sized),
        to_storage: impl Fn(V) -> Result<T, E> + Send + Sync + 'static,
        from_storage: impl Fn(T) -> Result<V, F> + Send + Sync + 'static,
    ) -> Self {
        self.crds.push(Object::from_serde(crd));
        self.steps.push([step(to_storage), step(from_storage)]);
        self
    }

    /// Lets `adjust` give each version a codec, verbs or filters.
    pub fn adjust(self, adjust: impl Fn(ResourceBuilder) -> ResourceBuilder + Send + 'static) -> Self {
        let earlier = self.adjust;
        Self { adjust: Box::new(move |version| adjust(earlier(version))), ..self }
    }

    /// Adds defaults to what is read and written, once the schema has accepted it. `fill` sees an object more than
    /// once, and must not block.
    pub fn defaults(mut self, fill: impl Fn(&mut T) + Send + Sync + 'static) -> Self {
        self.defaults.push(Box::new(fill));
        self
    }

    /// Refuses a create, update or patch with the causes that `validate` gives for the new object and the stored one.
    /// A change to the metadata alone is not refused for a fault that the object had already.
    pub fn validate<C: IntoIterator<Item = Cause>>(
        mut self,
        validate: impl Fn(&T, Option<&T>) -> C + Send + Sync + 'static,
    ) -> Self {
        self.validations.push(Box::new(move |new, old| Vec::from_iter(validate(new, old))));
        self
    }

    /// The stored kind, to which subresources and untyped hooks can be added. Its [`rules`](Kind::rules) and its
    /// [conversion](Kind::convert) are taken.
    ///
    /// # Errors
    /// Those of [`CustomResourceDefinition::from_versions`], and a definition has several versions.
    pub fn build(self) -> Result<Kind, Error> {
        self.build_with_rules().map(|(kind, _)| kind)
    }

    fn build_with_rules(self) -> Result<(Kind, Arc<TypedRules<T>>), Error> {
        let steps = [None].into_iter().chain(self.steps.into_iter().map(Some));
        let crds = self.crds.into_iter().collect::<Result<Vec<_>, _>>()?;
        let definition = CustomResourceDefinition::from_versions(&crds)?;
        let mut versions = Vec::new();
        for ((crd, steps), name) in crds.iter().zip(steps).zip(definition.versions()) {
            let only = crd.field::<[Value; 1]>(&["spec", "versions"])?.unwrap_or_default();
            let resource = (self.adjust)(definition.builder(name)?).build();
            versions.push(Version::new(resource, only[0]["schema"]["openAPIV3Schema"].clone(), steps));
        }
        let rules = Arc::new(TypedRules {
            versions: Versions(versions),
            defaults: self.defaults,
            validations: self.validations,
        });

        let (for_writers, for_conversion) = (rules.clone(), rules.clone());
        let mut kind = Kind::from_definition(&definition, self.adjust)?
            .rules(move |_| Shared(for_writers.clone()))
            .convert(move |object, api_version| Ok(for_conversion.versions.convert(object, api_version)));
        kind.hooks.rules_may_block = true;
        for add in self.hooks {
            kind = add(kind, rules.clone());
        }
        Ok((kind, rules))
    }
}

impl<T> fmt::Debug for TypedKind<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedKind").field(&std::any::type_name::<T>()).finish()
    }
}
