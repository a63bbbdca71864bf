// The page in a real browser. Every visit also proves that the page logs no error and asks no other origin.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import axe from "axe-core";
import { outerEnvironment } from "./repo.js";
import { afterTest, test, withSelection } from "./suite.js";

const { chromium, firefox } = await import(outerEnvironment.MFC_TEST_PLAYWRIGHT ?? "playwright-core");

const NAMES = [outerEnvironment.MFC_TEST_BROWSER, "chromium", "chromium-browser", "google-chrome"];
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];
/** Chromium itself logs each request that fails. */
const FAILED_REQUEST = /^(Failed to load resource|WebSocket connection to)/;
const PATIENCE_MS = 90_000;
const MOST_TABS = 80;

const find = (name) => spawnSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).stdout.trim();
const executablePath = NAMES.filter(Boolean).map(find).find(Boolean);
const isFirefox = /firefox/.test(executablePath ?? "");
/** Firefox cannot be told to pretend any of these. */
const AS_IT_IS = { colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null };
let browser;
let faults;
let testsLeft = 0;

/** Declares a test that needs Chromium. The tests of a file share one, which the last of them closes. */
export const browserTest = withSelection((title, body) => {
  testsLeft += 1;
  // The selection is already made, and a sweep is never left out.
  test.given(executablePath !== undefined, "Chromium").sweep(title, async () => {
    faults = [];
    afterTest(() => (testsLeft -= 1) === 0 && browser?.close());
    await body();
    assert.deepEqual(faults, []);
  });
});

/** A stock Firefox is driven over WebDriver BiDi. */
const launch = () =>
  isFirefox
    ? firefox.launch({ executablePath, channel: "moz-firefox" })
    : chromium.launch({ executablePath, args: QUIET });

/** Opens the page as `serve` links to it, and then goes to `route`. `mayFail` allows requests that are refused. */
export async function visit(server, route, { token = server.token, mayFail = false, ...options } = {}) {
  browser ??= await launch();
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    ...(isFirefox ? AS_IT_IS : { reducedMotion: "reduce" }),
    ...options,
  });
  afterTest(() => context.close());
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const found = faults;
  const noteAddress = (url) => new URL(url).host === new URL(server.url).host || found.push(`a request to ${url}`);
  context.on("request", (request) => noteAddress(request.url()));
  page.on("websocket", (socket) => noteAddress(socket.url()));
  page.on("pageerror", (error) => found.push(error.stack));
  page.on("console", (message) => {
    const isExpected = mayFail && FAILED_REQUEST.test(message.text());
    if (message.type() === "error" && !isExpected) found.push(message.text());
  });
  await page.goto(`${server.url}/${token ? `#token=${token}` : ""}`);
  if (token === server.token) await page.locator(".connection.live").waitFor();
  if (route) await page.evaluate((hash) => void (location.hash = hash), `#/${route}`);
  return page;
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
/** For what the page may move at any moment. With a real mouse, that could happen between down and up. */
export async function press(locator) {
  await locator.click({ trial: true });
  await locator.dispatchEvent("click");
}

/** Presses a button that asks first, and says yes. */
export async function confirm(place, name, yes = name) {
  await press(button(place, `${name}…`));
  await button((place.page?.() ?? place).locator("dialog"), yes).click();
}

export const fold = (page, name) => page.locator("summary", { hasText: new RegExp(`^${name}`) }).first();
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const reaches = (page, state) =>
  page.locator(".title-row > .status", { hasText: new RegExp(`^${state}$`) }).waitFor();
export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** Opens a worktree from the board, or from the list beside another, and waits for its diff. */
export async function review(page, name) {
  await press(page.locator(".worktree .name a, .list-pane .row-title", { hasText: new RegExp(`^${name}$`) }));
  await page.getByRole("heading", { name, exact: true }).waitFor();
  await page.waitForFunction(() => /^#\/worktrees\/[^/]+\/\w+/.test(location.hash));
}

/** Waits until the elements have just these texts. */
export async function shows(place, selector, wanted) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!isDeepStrictEqual(await texts(place, selector), wanted) && Date.now() < deadline) await sleep(100);
  if (Date.now() >= deadline) assert.deepEqual(await texts(place, selector), wanted);
}

/** Nothing sticks out sideways. */
export async function assertFits(page) {
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, #app, .top-bar, .detail, .list-pane, dialog")]
      .filter((one) => one.scrollWidth > one.clientWidth + 1)
      .flatMap((pane) =>
        [...pane.querySelectorAll("*")].filter((one) => one.getBoundingClientRect().right > innerWidth),
      )
      .map((one) => one.outerHTML.slice(0, 100)),
  );
  assert.deepEqual(tooWide, []);
}

export const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);

/** Reaches an element as a keyboard must. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let presses = 0; !(await isFocused(locator)); presses += 1) {
    assert.ok(presses < MOST_TABS, `Tab never reaches ${locator}`);
    await locator.page().keyboard.press("Tab");
  }
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of isFirefox ? ["light"] : ["dark", "light"]) {
    if (!isFirefox) await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, [], `in ${colorScheme}:\n${found.join("\n")}`);
  }
}
