/**
 * The operator's page: a form for the admin token, then the board.
 *
 * @module
 */
import { fill } from "../dom.ts";
import { adminToken } from "../replay/api.ts";
import { Api } from "./api.ts";
import { Dashboard } from "./dashboard.ts";
import { askForToken } from "./sign_in.ts";

function showBoard(token: string): void {
  const board = new Dashboard(
    new Api(token),
    (why) => void askForToken("Dashboard", why).then(showBoard),
  );
  fill(document.body, board.element);
  board.run();
}

showBoard(adminToken() ?? await askForToken("Dashboard"));
