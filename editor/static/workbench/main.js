// What the dialogs in nodes/ share, as the global `duckflow`. It loads before they do.
import { dataNode, showDefaults } from "./dialog.js";

export const duckflow = { dataNode, showDefaults };
Object.assign(window, { duckflow });
