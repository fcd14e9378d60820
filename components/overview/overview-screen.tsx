'use client';

import { useState } from 'react';
import { overviewQuestion } from '@/domain/questions/overview';
import { useClusters } from '../api/use-clusters';
import { ChangesTable } from '../changes/changes-table';
import { KindTiles } from '../clusters/kind-tiles';
import { QuestionPage } from '../question/question-page';
import { useQuestion } from '../question/use-question';
import { buttonClass } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { Section } from '../ui/section';
import { AppLink } from '../url/app-link';
import { Welcome } from '../welcome/welcome';
import { BusiestObjects } from './busiest-objects';
import { WhoCanBox } from './who-can-box';

const ALL_CHANGES = (
  <AppLink href="/changes" className={buttonClass({ variant: 'ghost', small: true })}>
    All changes
  </AppLink>
);

export function OverviewScreen() {
  const { answer: known } = useClusters();
  const asked = useQuestion(overviewQuestion);
  // An import makes the first cluster, and its report must outlast that.
  const [hasImported, setHasImported] = useState(false);
  const isEmpty = known?.total === 0 && known.evidence.state !== 'not-permitted';
  if (isEmpty || hasImported) {
    return <Welcome notes={isEmpty ? known.evidence.notes : []} onImport={() => setHasImported(true)} />;
  }
  return (
    <QuestionPage asked={asked} mentions={() => []}>
      {({ cluster, recent, busiest, busiestSince, evidence }) => (
        <div className="@container space-y-5">
          <KindTiles cluster={cluster} isPast={asked.query.at !== undefined} />
          <WhoCanBox />
          <div className="grid @4xl:grid-cols-[minmax(0,1fr)_17rem] grid-cols-1 items-start gap-5">
            <Section title="Recent changes" actions={ALL_CHANGES}>
              {recent.length > 0 ? (
                <ChangesTable changes={recent} />
              ) : (
                <EmptyState
                  kind={evidence.state ?? 'no-match'}
                  title={evidence.state ? undefined : 'No change recorded yet'}
                >
                  {cluster.state === 'live' && 'Changes to roles and bindings appear here as they happen.'}
                </EmptyState>
              )}
            </Section>
            <BusiestObjects busiest={busiest} busiestSince={busiestSince} />
          </div>
        </div>
      )}
    </QuestionPage>
  );
}
