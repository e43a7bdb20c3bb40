import { Refusal } from '../dms/refusal.ts';
import type { Chat, Clock, Queue } from '../ports.ts';
import type { RunBook } from './book.ts';
import { currentStep, hasEnded, isUnderWay, needsSecondPerson, openQuestions, type Run } from './run.ts';
import { show } from './show.ts';
import { end } from './transitions.ts';
import { doneToken } from './views.ts';

export type Desk = ReturnType<typeof runDesk>;

const SECOND_PERSON = 'This can lose data, so it takes two people: another operator has to do this.';

/** What people do to Runs. Each is one conditional write, so a double click counts once; a worker does the rest. */
export function runDesk({ book, queue, chat, clock }: { book: RunBook; queue: Queue; chat: Chat; clock: Clock }) {
  async function touch(id: string, edit: (run: Run, now: number) => void): Promise<Run> {
    const run = await book.change(id, (latest) => edit(latest, clock.now()));
    await queue.send({ kind: 'run', id });
    return run;
  }

  return {
    get: book.get,

    async propose(draft: Run): Promise<Run> {
      const run = await book.add(draft);
      if (run.message) return run;
      try {
        await show({ chat }, run, (edit) => book.change(run.id, edit));
      } catch (error) {
        // A preview that nobody saw must not turn up later.
        await book.change(
          run.id,
          (unseen) =>
            unseen.state === 'proposed' && end(unseen, 'cancelled', clock.now(), 'The preview could not be posted.'),
        );
        await book.close(run);
        throw error;
      }
      return run;
    },

    approve: (id: string, user: string): Promise<Run> =>
      touch(id, (run, now) => {
        if (run.state === 'expired' || (run.state === 'proposed' && now > run.expiresAt)) {
          throw new Refusal('That preview has expired. Ask again, for a fresh one.');
        }
        if (run.state !== 'proposed')
          throw new Refusal(`That Run is ${isUnderWay(run) ? 'approved' : run.state} already.`);
        if (user === run.askedBy && needsSecondPerson(run, run.preview.risks.length > 0))
          throw new Refusal(SECOND_PERSON);
        run.state = 'approved';
        run.events.push({ at: now, what: 'approved', by: user, text: run.title });
      }),

    answer: (id: string, user: string, token: string): Promise<Run> =>
      touch(id, (run, now) => {
        const questions = openQuestions(run);
        if (questions.length === 0 || token !== doneToken(run))
          throw new Refusal('That step is no longer waiting for Done.');
        if (
          user === run.askedBy &&
          needsSecondPerson(
            run,
            questions.some(({ risky }) => risky),
          )
        )
          throw new Refusal(SECOND_PERSON);
        for (const { arn, key, title } of questions) {
          const outcome = currentStep(run)?.outcomes[arn];
          if (outcome) Object.assign(outcome, { question: undefined, answered: [...outcome.answered, key] });
          run.events.push({ at: now, what: 'answered', by: user, text: title });
        }
        run.pausedBy = undefined;
      }),

    cancel: (id: string, user: string): Promise<Run> =>
      touch(id, (run, now) => {
        if (hasEnded(run)) throw new Refusal(`That Run is ${run.state} already.`);
        run.events.push({ at: now, what: 'cancelled', by: user, text: run.title });
        // A second tap must not call off the clean-up that the first one began, unless that waits for a person too.
        if (run.cancelledAtStep === undefined || openQuestions(run).length > 0) run.cancelledAtStep = run.cursor;
        if (run.state === 'proposed' || run.state === 'approved') end(run, 'cancelled', now);
      }),
  };
}
