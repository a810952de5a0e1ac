//! The library as a user calls it.

mod audits;
mod auto;
mod coverage;
mod learners;
mod models;
mod networks;
mod routes;
mod picks;
mod posterior;
mod support;
mod text;
mod trees;
mod uniform;
