import { serve } from "../../../sdk/assemblyscript/assembly";
import { agent } from "./agent";

serve(agent);
export {
  baton_accept,
  baton_describe,
  baton_handle,
  baton_scope,
  baton_transfers,
} from "../../../sdk/assemblyscript/assembly";
