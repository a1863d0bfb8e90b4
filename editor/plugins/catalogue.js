// The editor reads its catalogues of packages as it loads. Naming the public one
// only once the Install tab is shown keeps an editor that installs nothing off the internet.
const catalogues = RED.settings.theme("palette.catalogues");
const publicCatalogue = RED.settings.theme("palette.publicCatalogue");

function loadIfWanted() {
  const installTab = $("#red-ui-palette-module-install-shade").closest(".red-ui-palette-editor-tab:visible");
  if (installTab.length === 0 || catalogues.length > 0) return;
  catalogues.push(publicCatalogue);
  installTab.find(".fa-refresh").first().trigger("click");
}

// Showing that tab raises no event, but it can happen only while a tray is open.
let watching = 0;
RED.events.on("editor:open", () => {
  if (publicCatalogue) watching ||= window.setInterval(loadIfWanted, 200);
});
RED.events.on("editor:close", () => {
  window.clearInterval(watching);
  watching = 0;
});
