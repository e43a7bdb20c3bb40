export type Value = string | number | boolean;

export type TakesEffect = 'at once' | 'on resume' | 'for tables loaded from now on' | 'for rows copied from now on';

export interface Setting {
  /** `Section.Key`, as in the task's JSON. */
  path: string;
  /** Its type is the setting's type. */
  default: Value;
  about: string;
  takesEffect: TakesEffect;
  unit?: 'KB' | 'MB' | 's' | 'min';
  min?: number;
  max?: number;
  choices?: readonly string[];
  /** The target engines on which any value but the default works. */
  targets?: readonly string[];
  /** Why DMS does not let it change. */
  fixed?: string;
  /** How this change can lose data, if it can. */
  risk?: (to: Value, from: Value) => string | undefined;
}

export const shortName = (path: string): string => path.slice(path.lastIndexOf('.') + 1);
