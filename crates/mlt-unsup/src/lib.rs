//! Clustering, principal components and exact nearest neighbours.

mod kmeans;
mod kmodes;
mod median;
mod neighbours;
mod pca;

pub use kmeans::{Centres, Clusters, KMeans};
pub use kmodes::{KModes, Modes};
pub use neighbours::{Index, Neighbour};
pub use pca::{Components, Pca, Spread};
