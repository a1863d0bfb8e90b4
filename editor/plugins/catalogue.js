// The editor reads its catalogues of packages as it loads, and again as the
// palette manager opens. Naming the public one only in between keeps an editor
// that installs nothing off the internet.
const catalogues = RED.settings.theme("palette.catalogues");
const publicCatalogue = RED.settings.theme("palette.publicCatalogue");
RED.events.on("flows:loaded", () => {
  if (publicCatalogue && catalogues.length === 0) catalogues.push(publicCatalogue);
});
