import type { Message, Modal } from '../slack/workspace.ts';

/** What the demo's server tells its page. */
export interface PageState {
  now: number;
  speed: number;
  users: { id: string; name: string }[];
  tour: { title: string; story: string; commands: string[] }[];
  messages: Message[];
  modals: Modal[];
}
