//! The choices that a user makes by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Defines an enum whose variants have one name each in options, JSON and model files.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// The name of each variant.
            pub const NAMES: &[&str] = &[$($text),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.to_lowercase().as_str() {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(Error::Settings(format!("`{text}` is not one of {}", Self::NAMES.join(", ")))),
                }
            }
        }
    };
}

pub(crate) use named;

named! {
    /// What a model predicts.
    Task {
        /// Classes.
        Classification = "classification",
        /// Numbers.
        Regression = "regression",
    }
}

named! {
    /// A family of models.
    #[non_exhaustive]
    Kind {
        /// The winner of a race between the families; in a fitted model, an average of several.
        Auto = "auto",
        /// Ridge regression, or least squares at `λ = 0`.
        Linear = "linear",
        /// Logistic or softmax regression.
        Logistic = "logistic",
        /// The lasso or elastic net; for classes, logistic regression with that penalty.
        Lasso = "lasso",
        /// The linear support vector machine.
        Svm = "svm",
        /// The perceptron.
        Perceptron = "perceptron",
        /// Ridge or logistic regression by stochastic gradient descent.
        Sgd = "sgd",
        /// Ridge or logistic regression on polynomial features.
        Poly = "poly",
        /// Kernel ridge regression; for classes, on their indicators.
        KernelRidge = "kernel-ridge",
        /// The kernel support vector machine.
        KernelSvm = "kernel-svm",
        /// The vote or mean of the nearest training rows.
        Knn = "knn",
        /// One decision tree.
        Tree = "tree",
        /// A random forest.
        Forest = "forest",
        /// AdaBoost.
        Adaboost = "adaboost",
        /// Gradient-boosted trees.
        Boost = "boost",
        /// A network of dense layers.
        Mlp = "mlp",
        /// A convolutional network, for images.
        Cnn = "cnn",
    }
}

named! {
    /// A standard kernel.
    #[derive(Default)]
    KernelKind {
        /// `exp(−γ‖a − b‖²)`.
        #[default]
        Gaussian = "gaussian",
        /// `(γ a·b + offset)^degree`.
        Polynomial = "polynomial",
        /// `a·b`.
        Linear = "linear",
    }
}

named! {
    /// The theorem behind a certificate. All but the first are for classes, and need no held-out rows.
    #[non_exhaustive]
    Bound {
        /// From rows that training never saw; nearly always the tightest.
        HeldOut = "held-out",
        /// From a Gaussian posterior around the weights of a network or of a linear model of two classes, or from the
        /// out-of-bag votes of a forest.
        PacBayes = "pac-bayes",
        /// From the few rows that the model can be rebuilt from, as Pick-to-Learn chooses them.
        Compression = "compression",
        /// From the margins of the training rows and the norm of the weights, for a linear model of two classes.
        Margin = "margin",
        /// From the training error and the number of features, for a linear model of two classes.
        Vc = "vc",
    }
}

named! {
    /// How a tree is cut back.
    #[derive(Default)]
    Prune {
        /// To the size that validates best.
        #[default]
        Validation = "validation",
        /// To the size whose description-length bound is least.
        Occam = "occam",
        /// Not at all.
        Off = "none",
    }
}

impl Kind {
    /// Returns the only task that the family can do, if there is only one.
    pub(super) fn task(self) -> Option<Task> {
        match self {
            Self::Linear => Some(Task::Regression),
            Self::Logistic | Self::Svm | Self::Perceptron | Self::KernelSvm | Self::Adaboost => {
                Some(Task::Classification)
            }
            _ => None,
        }
    }

    /// Tells whether the family takes a numeric target for numbers, unless it is told otherwise.
    pub(super) fn prefers_numbers(self) -> bool {
        matches!(self, Self::Lasso | Self::Poly | Self::KernelRidge)
    }

    pub(super) fn has_kernel(self) -> bool {
        matches!(self, Self::KernelRidge | Self::KernelSvm)
    }

    pub(super) fn validates_lambda(self) -> bool {
        !(matches!(self, Self::Perceptron | Self::Knn) || self.is_network() || self.has_trees())
    }

    pub(super) fn has_trees(self) -> bool {
        matches!(self, Self::Tree | Self::Forest | Self::Adaboost | Self::Boost)
    }

    pub(super) fn is_linear(self) -> bool {
        matches!(
            self,
            Self::Auto | Self::Linear | Self::Logistic | Self::Lasso | Self::Svm | Self::Perceptron | Self::Sgd
        )
    }

    pub(super) fn is_network(self) -> bool {
        matches!(self, Self::Mlp | Self::Cnn)
    }

    /// Tells whether its scores for classes are logits.
    pub(crate) fn is_probabilistic(self) -> bool {
        !matches!(self, Self::Svm | Self::Perceptron | Self::KernelRidge | Self::KernelSvm)
    }
}
