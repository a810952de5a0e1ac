//! Clustering, principal components and exact nearest neighbours.

mod distance;
