//! The pages of `mlt cluster` and `mlt pca`.

use mlt_core::Shape;
use mlt_learn::Report;
use mlt_learn::certify::words::{count, percent, whole};
use mlt_learn::explore::{Map, Method, Overview, Parameters, Spectrum, Structure};
use mlt_report::{Axis, Bars, Figure, Gallery, Page, Plot};

use super::plain;
use crate::show::{data, structure as words};

/// Clusters that get a colour of their own on the map.
const COLOURED: usize = 6;
/// Clusters or components that get a bar or an image.
const SHOWN: usize = 40;
/// Components whose loadings are drawn, and the features of each.
const LOADINGS: (usize, usize) = (4, 12);

/// `source` describes the file.
pub fn page(structure: &Structure, map: Option<&Map>, source: &str, report: &Report, notices: &[String]) -> Page {
    let (summary, spectrum) = (structure.summary(), structure.spectrum());
    let (title, found, caveat) = match &spectrum {
        Some(spectrum) => (
            "Principal components",
            format!(
                "{} {} {} of the variance of these {}",
                count(summary.k, "component"),
                if summary.k == 1 { "explains" } else { "explain" },
                words::explained(&spectrum.explained_variance_ratio),
                count(summary.rows, "row"),
            ),
            "The directions of most variance need not be those that matter for a prediction.",
        ),
        None => (
            "Clusters",
            format!("The search split {} into {}", count(summary.rows, "row"), count(summary.k, "cluster")),
            "The search finds clusters whether or not the data has any, and another seed may find others.",
        ),
    };
    let measure = match (summary.method, summary.scaled) {
        (Method::KModes, _) => "Two rows are as far apart as the number of symbols in which they differ.",
        (_, true) => "Distances are Euclidean after scaling, so the result depends on that scaling.",
        (_, false) => "Distances are Euclidean in the columns' own units, so columns of large numbers weigh most.",
    };
    let page = Page::new(title, format!("{found}; this describes the data, and nothing is certified about new data."))
        .assumptions([measure, caveat]);
    let page = match map {
        Some(map) if spectrum.is_some() => page.figure(scores(summary, map)),
        Some(map) => page.figure(clusters(summary, map)),
        None => page.paragraph("There is no map: the rows that were sampled for it are all alike, or too large."),
    };
    let page = match &spectrum {
        Some(spectrum) => page.figure(variance(spectrum)),
        None => page.figure(sizes(summary)),
    };
    let page = parameters(page, summary, &structure.parameters()).heading("How it was found");
    let search = [format!("{}.", words::model(summary)), format!("Search: {}.", words::search(summary))];
    let roles =
        data::roles(summary.shape(), report).into_iter().map(|(role, columns)| vec![role.into(), plain(columns)]);
    let page = page.paragraph(plain(source)).table(vec!["role".into(), "columns".into()], roles.collect());
    search.iter().chain(notices).map(plain).fold(page, Page::paragraph)
}

fn sampled(summary: &Overview, map: &Map) -> String {
    match map.points.len() < summary.rows {
        true => format!("A sample of {} of the {}", whole(map.points.len()), count(summary.rows, "row")),
        false => format!("All {}", count(summary.rows, "row")),
    }
}

fn axis(name: &str, share: f64) -> Axis {
    Axis::new(format!("{name} ({} of variance)", percent(share)))
}

fn scores(summary: &Overview, map: &Map) -> Figure {
    let y = map.shares.get(1).map_or_else(|| Axis::new("row number").whole(), |&share| axis("pc2 score", share));
    let plot = Plot::new(axis("pc1 score", map.shares[0]), y).dots("", map.points.iter().copied());
    let along = if summary.k == 1 { "the one component" } else { "the first two components" };
    Figure::new("Map of the rows", plot).caption(format!("{}, along {along}.", sampled(summary, map)))
}

/// Returns at most `most` clusters, the largest, in the order of their numbers.
fn largest(summary: &Overview, most: usize) -> Vec<usize> {
    let mut chosen: Vec<usize> = (0..summary.sizes.len()).collect();
    chosen.sort_by_key(|&at| std::cmp::Reverse(summary.sizes[at]));
    chosen.truncate(most);
    chosen.sort_unstable();
    chosen
}

fn clusters(summary: &Overview, map: &Map) -> Figure {
    let coloured = largest(summary, if summary.k <= COLOURED + 1 { summary.k } else { COLOURED });
    let points = |belongs: &dyn Fn(usize) -> bool| -> Vec<(f64, f64)> {
        map.points.iter().zip(&map.labels).filter(|own| belongs(*own.1 as usize)).map(|own| *own.0).collect()
    };
    let mut plot = Plot::new(axis("direction 1", map.shares[0]), axis("direction 2", map.shares[1]));
    if coloured.len() < summary.k {
        plot = plot.dots(count(summary.k - coloured.len(), "smaller cluster"), points(&|own| !coloured.contains(&own)));
    }
    plot = coloured.iter().fold(plot, |plot, &at| plot.dots(format!("cluster {at}"), points(&|own| own == at)));
    let caption = format!(
        "{}, on the plane in which they vary most{}{}. Clusters that overlap here may lie apart in other directions.",
        sampled(summary, map),
        if summary.method == Method::KModes { ", with an indicator for each symbol" } else { "" },
        if map.folded { ", after a random projection" } else { "" },
    );
    Figure::new("Map of the clusters", plot).caption(caption)
}

fn sizes(summary: &Overview) -> Figure {
    let bar = |bars: Bars, at: usize| bars.bar(format!("cluster {at}"), summary.sizes[at] as f64);
    let bars = largest(summary, SHOWN).into_iter().fold(Bars::new(Axis::new("rows").whole()), bar);
    let which = if summary.k > SHOWN { format!("The largest {SHOWN} clusters. ") } else { String::new() };
    Figure::new("Sizes", bars).caption(format!("{which}The cost is {}.", words::cost(summary)))
}

fn variance(Spectrum { explained_variance_ratio: shares, .. }: &Spectrum) -> Figure {
    let (share, numbers) = (Axis::new("share of the total variance").percent(), || (1..).map(f64::from));
    let caption = format!("Together the components explain {} of the variance.", words::explained(shares));
    if shares.len() <= LOADINGS.1 {
        let bars = (1..).zip(shares).fold(Bars::new(share), |bars, (at, &own)| bars.bar(format!("pc{at}"), own));
        return Figure::new("Spectrum", bars).caption(caption);
    }
    let so_far = shares.iter().scan(0.0, |sum, share| {
        *sum += share;
        Some(*sum)
    });
    let plot = Plot::new(Axis::new("component").whole(), share.range(0.0, 1.0))
        .line("each", numbers().zip(shares.iter().copied()))
        .line("so far", numbers().zip(so_far));
    Figure::new("Spectrum", plot).caption(caption)
}

fn parameters(page: Page, summary: &Overview, parameters: &Parameters) -> Page {
    let shape = |features: &[String]| summary.shape().filter(|shape| shape.size() == features.len());
    let gallery = |shape: Shape, centres: &[Vec<f64>]| {
        let image = |gallery: Gallery, at: usize| gallery.image(format!("cluster {at}"), &centres[at]);
        let gallery = largest(summary, SHOWN).into_iter().fold(Gallery::new(shape), image);
        let kind = if summary.method == Method::KModes { "commonest value of each pixel" } else { "mean image" };
        Figure::new("Centres", gallery).caption(format!("The {kind} in {}.", some(summary.k, "largest", "cluster")))
    };
    match parameters {
        Parameters::Centres { features, terms, centres, .. } => match shape(features) {
            Some(shape) => page.figure(gallery(shape, centres)),
            None => {
                let listed = words::Listing::new(features, terms, centres, |at| format!("cluster {at}"));
                let mut page = page.heading("Centres");
                if let Some((header, rows)) = listed.rows.split_first() {
                    page = page.paragraph("In the columns' own units. A level's entry is its share of the cluster.");
                    page = page.table(header.clone(), rows.to_vec());
                }
                listed.words.into_iter().chain(listed.rest).fold(page, Page::paragraph)
            }
        },
        Parameters::Modes { features, centres, .. } => {
            let pixels = |centre: &Vec<String>| centre.iter().map(|level| level.parse().ok()).collect();
            match shape(features).zip(centres.iter().map(pixels).collect::<Option<Vec<Vec<f64>>>>()) {
                Some((shape, centres)) => page.figure(gallery(shape, &centres)),
                None => {
                    let row = |at: usize| vec![at.to_string(), words::mode(features, &centres[at])];
                    let header = ["cluster", "commonest symbols"].map(String::from).to_vec();
                    page.heading("Centres").table(header, largest(summary, SHOWN).into_iter().map(row).collect())
                }
            }
        }
        Parameters::Components { features, components, .. } => match shape(features) {
            Some(shape) => {
                let image = |gallery: Gallery, (at, own): (usize, &Vec<f64>)| gallery.image(format!("pc{at}"), own);
                let gallery = (1..=SHOWN).zip(components).fold(Gallery::new(shape).signed(), image);
                let which = some(summary.k, "first", "component");
                let caption = format!("The weight of each pixel in {which}: red is positive, blue negative, white 0.");
                page.figure(Figure::new("Components", gallery).caption(caption))
            }
            None => {
                let figures = (1..=LOADINGS.0).zip(components).map(|(at, own)| loadings(at, features, own));
                figures.fold(page.heading("Components"), Page::figure)
            }
        },
        _ => page,
    }
}

fn some(total: usize, which: &str, noun: &str) -> String {
    if total > SHOWN { format!("each of the {which} {}", count(SHOWN, noun)) } else { format!("each {noun}") }
}

fn loadings(number: usize, features: &[String], component: &[f64]) -> Figure {
    let mut order: Vec<usize> = (0..features.len()).filter(|&at| component[at] != 0.0).collect();
    let heavier = |a: &usize, b: &usize| component[*b].abs().total_cmp(&component[*a].abs()).then(a.cmp(b));
    if order.len() > LOADINGS.1 {
        order.select_nth_unstable_by(LOADINGS.1, heavier);
        order.truncate(LOADINGS.1);
    }
    order.sort_by(heavier);
    let bars = Bars::new(Axis::new("loading (the squares of all sum to 1)"));
    let bars = order.iter().fold(bars, |bars, &at| bars.bar(&features[at], component[at]));
    let caption = format!("The {} of {} that weigh most.", order.len(), count(features.len(), "feature"));
    let figure = Figure::new(format!("Loadings of pc{number}"), bars);
    if order.len() < features.len() { figure.caption(caption) } else { figure }
}
