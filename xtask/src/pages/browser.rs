//! One tab of a headless Chromium, driven through the DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use xshell::{Shell, TempDir, cmd};

const FLAGS: [&str; 11] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];
/// Chromium reads descriptor 3 and writes descriptor 4, which the standard library cannot hand to a child.
const REDIRECT: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
const PATIENCE: Duration = Duration::from_secs(60);

/// A running browser, which is closed when this is dropped.
pub struct Browser {
    process: Child,
    requests: ChildStdin,
    messages: Receiver<Value>,
    sent: u64,
    session: Option<Value>,
    events: Vec<Value>,
    profile: TempDir,
}

impl Browser {
    /// Starts the program that `CHROMIUM` names, or else `chromium`, with an empty profile.
    pub fn start(sh: &Shell) -> Result<Self> {
        let program = env::var("CHROMIUM").unwrap_or_else(|_| "chromium".into());
        let profile = sh.create_temp_dir()?;
        // Chromium refuses to start its sandbox for root.
        let is_root = cmd!(sh, "id -u").quiet().read()? == "0";
        let mut process = Command::new("sh")
            .args(["-c", REDIRECT, &program])
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(profile.path().join("log"))?)
            .spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).context("the pipes are missing")?;
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let parsed = BufReader::new(replies).split(0).map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            parsed.into_iter().try_for_each(|message: Value| sender.send(message))
        });
        let mut browser = Self { process, requests, messages, sent: 0, session: None, events: Vec::new(), profile };
        browser.attach().with_context(|| {
            let log = fs::read_to_string(browser.profile.path().join("log")).unwrap_or_default();
            format!("`{program}` did not start; install Chromium, or set CHROMIUM to its path\n{log}")
        })?;
        Ok(browser)
    }

    fn attach(&mut self) -> Result<()> {
        let tab = self.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let attached = self.call("Target.attachToTarget", json!({ "targetId": tab["targetId"], "flatten": true }))?;
        self.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            self.call(&format!("{domain}.enable"), json!({}))?;
        }
        Ok(())
    }

    /// Calls a method, and keeps the events that arrive before its result.
    pub fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.sent += 1;
        let mut request = json!({ "id": self.sent, "method": method, "params": parameters });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.requests.write_all(format!("{request}\0").as_bytes())?;
        loop {
            let mut message = self.receive().with_context(|| format!("calling {method}"))?;
            if message["id"] != self.sent {
                self.events.push(message);
            } else if let Some(error) = message.get("error") {
                bail!("{method} failed: {error}");
            } else {
                return Ok(message["result"].take());
            }
        }
    }

    fn receive(&self) -> Result<Value> {
        self.messages.recv_timeout(PATIENCE).context("the browser does not answer")
    }

    /// Loads a file, given by its absolute path, and forgets earlier events.
    pub fn open(&mut self, file: &Path) -> Result<()> {
        self.events.clear();
        let path = file.to_string_lossy().replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        let navigation = self.call("Page.navigate", json!({ "url": format!("file://{path}") }))?;
        if let Some(error) = navigation.get("errorText") {
            bail!("cannot open {}: {error}", file.display());
        }
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            self.events.push(self.receive()?);
        }
        Ok(())
    }

    /// Returns the value of a JavaScript expression in the page.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let mut reply = self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))?;
        if let Some(exception) = reply.get("exceptionDetails") {
            bail!("`{expression}` threw {exception}");
        }
        Ok(reply["result"]["value"].take())
    }

    /// Returns the events since the page was opened.
    pub fn events(&self) -> &[Value] {
        &self.events
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        if self.call("Browser.close", json!({})).is_err() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}
