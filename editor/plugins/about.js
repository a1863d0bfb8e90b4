// Shows our version in the main menu, and removes the one setting that does nothing here.
RED.plugins.registerPlugin("duckflow-about", {
  onadd() {
    $("#menu-item-node-red-version .red-ui-menu-label").text(`duckflow ${RED.settings.duckflowVersion}`);
  },
});
