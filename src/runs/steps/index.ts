import type { Action } from '../run.ts';
import type { ActionOf, StepKind } from '../step-kind.ts';
import { modify } from './modify.ts';
import { bringBack, firstStart, resume } from './start.ts';
import { stop } from './stop.ts';
import { passStop, reachStop } from './two-stop.ts';

const kinds: { [Kind in Action['kind']]: StepKind<ActionOf<Kind>> } = {
  stop,
  modify,
  'first-start': firstStart,
  resume,
  'bring-back': bringBack,
  'reach-stop': reachStop,
  'pass-stop': passStop,
};

export const kindOf = (action: Action): StepKind<Action> => kinds[action.kind];

export const labelOf = (action: Action): string => kindOf(action).label(action);
