import { cutoverKinds } from '../cutover/steps.ts';
import type { Action } from '../run.ts';
import type { ActionOf, StepKind, WholeStepKind } from '../step-kind.ts';
import { modifyEndpoint, testConnection } from './endpoint.ts';
import { modify } from './modify.ts';
import { followReload, reload } from './reload.ts';
import { bringBack, firstStart, resume } from './start.ts';
import { stayStopped, stop } from './stop.ts';
import { catchUp, passStop, reachStop } from './two-stop.ts';

type AnyKind<A extends Action> = StepKind<A> | WholeStepKind<A>;

const kinds: { [Kind in Action['kind']]: AnyKind<ActionOf<Kind>> } = {
  stop,
  'stay-stopped': stayStopped,
  modify,
  'modify-endpoint': modifyEndpoint,
  'test-connection': testConnection,
  'first-start': firstStart,
  resume,
  'bring-back': bringBack,
  'reach-stop': reachStop,
  'pass-stop': passStop,
  'catch-up': catchUp,
  reload,
  'follow-reload': followReload,
  ...cutoverKinds,
};

export const kindOf = (action: Action): AnyKind<Action> => kinds[action.kind];

export const labelOf = (action: Action): string => kindOf(action).label(action);
