//! Each spelling of the modifier is honoured in every representation, or in none.

use kubecodec::negotiation::IncludeObject;
use kubecodec::{Format, Shape};

use crate::expect::{has_managed_fields, without_managed_fields};
use crate::form::{Form, View};
use crate::outcome::{Checked, NotPassed};
use crate::probe::{PIN, Probe};

/// The name, the modifier, and a use of the same parameter that no server may honour.
const SPELLINGS: [(&str, &str, &str); 3] = [
    ("omit", "omit=metadata.managedFields", "omit=metadata.name"),
    ("drop", "drop=metadata.managedFields", "drop=metadata.name"),
    ("managedFields", "managedFields=omit", "managedFields=v0"),
];

#[derive(Clone, Copy, PartialEq)]
enum Reaction {
    Honoured,
    Ignored,
    Refused,
}

/// Returns the name and the modifier of each spelling that passed.
pub async fn check(probe: &mut Probe<'_>) -> Vec<(&'static str, &'static str)> {
    let had_managed_fields = has_managed_fields(probe.sample());
    let mut honoured = Vec::new();
    for (name, modifier, unusable) in SPELLINGS {
        if probe.check(format!("omit/{name}"), async |probe| everywhere(probe, modifier).await).await {
            honoured.push((name, modifier));
            probe
                .check(format!("omit/{name}/bad-target-skipped"), async |probe| skips(probe, unusable).await)
                .await;
        }
    }
    if honoured.iter().any(|&(name, _)| name == "managedFields") {
        let pinned = plain(probe).with_modifier(PIN);
        probe.check("omit/managedFields/v1-keeps", async |probe| probe.agree(pinned).await).await;
    }
    // A server that erases the field from its store may have spoiled the checks above, so this runs regardless.
    if had_managed_fields && (!honoured.is_empty() || !has_managed_fields(probe.sample())) {
        probe.check("omit/next-get-is-whole", next_get_is_whole).await;
    }
    honoured
}

async fn everywhere(probe: &mut Probe<'_>, modifier: &'static str) -> Checked {
    let has_objects = |form: &&Form| !matches!(form.view, View::Table(_, IncludeObject::None));
    let forms: Vec<Form> =
        probe.offered.iter().filter(has_objects).map(|form| form.with_modifier(modifier)).collect();
    let mut reactions = Vec::new();
    for form in forms {
        reactions
            .push((form, probe.retry_if_changed(form.shape, async |probe| react(probe, form).await).await?));
    }
    let honoured = reactions.iter().find(|(_, reaction)| *reaction == Reaction::Honoured);
    let other = reactions.iter().find(|(_, reaction)| *reaction != Reaction::Honoured);
    let fate = |reaction| if reaction == Reaction::Ignored { "ignored" } else { "refused" };
    match (honoured, other) {
        (Some(_), None) => Ok(()),
        (Some((honoured, _)), Some(&(form, reaction))) => Err(probe
            .request(form)
            .fail(format!("the modifier is {} here, but honoured for {honoured}", fate(reaction)))),
        (None, Some(&(_, reaction))) => {
            Err(NotPassed::not_offered(format!("the modifier is {}", fate(reaction))))
        }
        (None, None) => Err(NotPassed::not_offered("no representation passed without the modifier")),
    }
}

async fn react(probe: &Probe<'_>, form: Form) -> Checked<Reaction> {
    if !has_managed_fields(probe.sample()) {
        return Err(NotPassed::not_offered("no object on the first page has managedFields"));
    }
    let returned = match probe.see(form, probe.request(form)).await {
        Err(NotPassed::NotOffered(_)) => return Ok(Reaction::Refused),
        returned => returned?,
    };
    if probe.require(form, &returned).is_ok() {
        return Ok(Reaction::Ignored);
    }
    let stripped: Vec<_> = probe.reference(form.shape).iter().map(without_managed_fields).collect();
    probe.require_objects(form, &returned, &stripped).map(|()| Reaction::Honoured)
}

fn plain(probe: &Probe<'_>) -> Form {
    let get = Form::new(Shape::Object, Format::Json);
    if probe.offered.contains(&get) { get } else { Form::new(Shape::List, Format::Json) }
}

/// A clause with a target that cannot be honoured gives way to the next one.
async fn skips(probe: &mut Probe<'_>, unusable: &'static str) -> Checked {
    let form = plain(probe);
    let accept = format!("{}, application/json;{PIN}", form.with_modifier(unusable).accept());
    let attempt = async |probe: &Probe<'_>| {
        probe.require(form, &probe.see(form, probe.request(form).with_accept(&accept)).await?)
    };
    probe.retry_if_changed(form.shape, attempt).await
}

async fn next_get_is_whole(probe: &mut Probe<'_>) -> Checked {
    let form = plain(probe);
    let attempt = async |probe: &Probe<'_>| {
        let returned = probe.see(form, probe.request(form)).await?;
        if !returned.objects.iter().any(has_managed_fields) {
            return Err(returned.request.fail("managedFields is gone after a request that omitted it"));
        }
        probe.require(form, &returned)
    };
    probe.retry_if_changed(form.shape, attempt).await
}
