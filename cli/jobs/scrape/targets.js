// The page of targets comes whole from the server. This gives it the theme, and keeps it current.

import { UrlState } from "../../../query/render/page/state.js";
import { followTheme } from "../../../query/render/page/theme.js";

const RELOAD_MILLISECONDS = 5000;

followTheme(new UrlState("search"));

// Not while a cause is being copied, nor onto the browser's error page while the server is away.
setInterval(async () => {
  if (document.hidden || String(getSelection())) return;
  const ready = await fetch("ready").catch(() => null);
  if (ready?.ok) location.reload();
}, RELOAD_MILLISECONDS);
