//! The example server behind the real aggregator, with kubectl and the controllers as its clients.

mod access;
mod admission;
mod controllers;
mod fixture;
mod kubectl;
mod streams;
mod versions;
mod wire;
