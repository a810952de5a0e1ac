//! The library as a user calls it.

mod audits;
mod auto;
mod copies;
mod coverage;
mod dates;
mod learners;
mod models;
mod networks;
mod picks;
mod posterior;
mod routes;
mod support;
mod text;
mod trees;
mod uniform;
