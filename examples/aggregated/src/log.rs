//! A subresource that streams: a Gadget's spec, and with `?follow` each later one.

use futures_util::{StreamExt, TryStreamExt, future};
use kube::runtime::watcher::watch_object;
use kubecodec::{Body, Status};
use kubecodec_apiserver::Call;

use crate::gadget::Gadget;

pub async fn answer(call: Call) -> Result<http::Response<Body>, Status> {
    let path = call.request().path();
    let gadgets =
        kube::Api::<Gadget>::namespaced(call.server()?.client(), path.namespace().unwrap_or_default());
    // It gives `None` once the Gadget is deleted.
    let states = watch_object(gadgets, path.name().unwrap_or_default());
    let states = states.try_take_while(|gadget| future::ok(gadget.is_some())).try_filter_map(future::ok);
    let follows = call.query("follow").is_some_and(|value| value != "false");
    let lines = states.map_ok(|gadget| format!("{}\n", serde_json::json!(gadget.spec)));
    Ok(call.stream(lines.take(if follows { usize::MAX } else { 1 })))
}
