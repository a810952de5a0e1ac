//! A network's layers and its training.

use mlt_core::Status;
use mlt_learn::certify::words::{count, near, whole};
use mlt_learn::{Kind, NetworkSettings, Summary};

use super::Page;

pub fn describe(page: &mut Page, summary: &Summary, network: &NetworkSettings, inputs: &str) {
    let (settings, optimisation) = (&summary.model, &summary.optimisation);
    let family = if settings.kind == Kind::Cnn { "convolutional network" } else { "dense network" };
    let (parameters, decay) = (count(network.parameters, "parameter"), near(settings.lambda, 15));
    page.entry("Model", [format!("{family} on {inputs}; {parameters}; weight decay {decay}")]);
    page.entry("Layers", &network.layers);

    let mut text = match optimisation.status {
        Status::Cancelled => format!("Cancelled in epoch {}", whole(network.epochs)),
        _ => format!("Ran {}", count(network.epochs, "epoch")),
    };
    text += &format!(" ({})", count(optimisation.iterations, "step"));
    text.extend(network.augmented.then_some(" on shifted and turned images"));
    if network.kept_epoch < network.epochs {
        text +=
            &format!(", and kept the weights of epoch {}, after which validation got worse", whole(network.kept_epoch));
    }
    text += ".";
    text.extend(optimisation.objective.map(|loss| format!(" The loss on training rows is about {}.", near(loss, 3))));
    page.entry("Training", [text]);
}
