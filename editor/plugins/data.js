RED.plugins.registerPlugin("duckflow-data", { onadd: () => duckflow.sidebar.add() });
