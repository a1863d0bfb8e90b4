// What the dialogs in nodes/ share, as the global `duckflow`. It loads before they do.
import { dataNode, showDefaults } from "./dialog.js";
import { fileIn, fixed, sqlFromUpstream, sqlInCode, tableIn } from "./lineage.js";
import { Sidebar } from "./sidebar.js";

export const duckflow = { dataNode, showDefaults, fixed, fileIn, tableIn, sqlInCode, sqlFromUpstream, sidebar: new Sidebar() };
Object.assign(window, { duckflow });
