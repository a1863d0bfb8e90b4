// Shows our version, not the editor's, in the main menu.
RED.plugins.registerPlugin("duckflow-about", {
  onadd() {
    $("#menu-item-node-red-version .red-ui-menu-label").text(`duckflow ${RED.settings.duckflowVersion}`);
  },
});
