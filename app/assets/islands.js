// Hydrates the islands. It is a file, so that the content security policy can forbid inline
// scripts.

// A page whose only island is the search box does not download the module until that is used.
if (document.querySelector("script[data-lazy]") && !document.activeElement?.closest(".search")) {
  await new Promise((resolve) => document.querySelector(".search")?.addEventListener("focusin", resolve));
}
const app = await import("./hamcod-app.js");
await app.default();
app.hydrate();
for (const island of document.querySelectorAll("leptos-island")) {
  app[island.dataset.component](island);
}
document.documentElement.dataset.islands = "awake";
