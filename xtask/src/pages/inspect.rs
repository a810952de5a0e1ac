//! What a browser finds wrong with a page.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::browser::Browser;

const SCREENS: [(&str, u64); 2] = [("desktop", 1100), ("phone", 360)];
const SCHEMES: [&str; 2] = ["light", "dark"];
/// The most pixels of a page's height that a screenshot shows.
const TALLEST: u64 = 8000;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    ConsoleError,
    NetworkRequest,
    SidewaysScrolling,
}

/// Shows a page on each screen in each colour scheme, saves screenshots beside it, and returns its faults.
pub fn faults(browser: &mut Browser, page: &Path) -> Result<BTreeSet<(Fault, String)>> {
    let mut found = BTreeSet::new();
    browser.open(page)?;
    for (screen, width) in SCREENS {
        let metrics = json!({ "width": width, "height": 200, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", metrics)?;
        for scheme in SCHEMES {
            let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
            browser.call("Emulation.setEmulatedMedia", features)?;
            let size = browser.evaluate("(root => [root.scrollWidth, root.scrollHeight])(document.documentElement)")?;
            let (wide, tall) = size[0].as_u64().zip(size[1].as_u64()).context("the page has no size")?;
            if wide > width {
                found.insert((Fault::SidewaysScrolling, format!("{wide} pixels on a screen of {width}")));
            }
            let clip = json!({ "x": 0, "y": 0, "width": width, "height": tall.min(TALLEST), "scale": 1 });
            let options = json!({ "clip": clip, "captureBeyondViewport": true, "optimizeForSpeed": true });
            let shot = browser.call("Page.captureScreenshot", options)?;
            let picture = BASE64_STANDARD.decode(shot["data"].as_str().context("the screenshot is empty")?)?;
            fs::write(page.with_extension(format!("{screen}-{scheme}.png")), picture)?;
        }
    }
    // The first request is for the page itself.
    let is_request = |event: &Value| event["method"] == "Network.requestWillBeSent";
    let own = browser.events().iter().position(is_request);
    let others = browser.events().iter().enumerate().filter(|&(at, _)| Some(at) != own);
    found.extend(others.filter_map(|(_, event)| fault_in(event)));
    Ok(found)
}

fn fault_in(event: &Value) -> Option<(Fault, String)> {
    let details = &event["params"];
    let error = |what: &Value| Some((Fault::ConsoleError, what.to_string()));
    match event["method"].as_str()? {
        "Network.requestWillBeSent" => {
            let url = details["request"]["url"].as_str()?;
            (!url.starts_with("data:")).then(|| (Fault::NetworkRequest, url.to_owned()))
        }
        "Log.entryAdded" if details["entry"]["level"] == "error" => error(&details["entry"]["text"]),
        "Runtime.consoleAPICalled" if details["type"] == "error" => error(&details["args"]),
        "Runtime.exceptionThrown" => error(&details["exceptionDetails"]),
        _ => None,
    }
}

/// Fails unless each fault is found in a page that was written to have it.
pub fn prove_that_faults_are_seen(browser: &mut Browser, folder: &Path) -> Result<()> {
    // The browser resolves no host, so the request gets nowhere; if it did, it would come here.
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let image = format!("<img src='http://{}/image.png'>", listener.local_addr()?);
    for (fault, body) in [
        (Fault::ConsoleError, "<svg><rect width='NaN'/></svg>"),
        (Fault::NetworkRequest, &image),
        (Fault::SidewaysScrolling, "<div style='width: 400px'>Too wide for a phone</div>"),
    ] {
        let page = folder.join("faulty.html");
        fs::write(&page, format!("<!DOCTYPE html>{body}"))?;
        let found = faults(browser, &page)?;
        ensure!(found.iter().any(|(kind, _)| *kind == fault), "the check for {fault:?} passed {body}");
    }
    Ok(())
}
