'use client';

import { clustersQuestion } from '@/domain/questions/clusters';
import { FileDrop } from '../intake/file-drop';
import { QuestionPage } from '../question/question-page';
import { useQuestion } from '../question/use-question';
import { MoreRows } from '../ui/more-rows';
import { ConnectSteps } from '../welcome/connect-steps';
import { ClusterCard } from './cluster-card';

export function ClustersScreen() {
  // The chosen cluster follows the reader here too, but this is the page that lists them all.
  const asked = useQuestion(clustersQuestion, { extra: { cluster: undefined } });
  return (
    <div className="space-y-8">
      <QuestionPage
        asked={asked}
        isEmpty={({ items, evidence }) => items.length === 0 && evidence.state === 'not-permitted'}
      >
        {({ items }) => (
          <div className="space-y-8">
            {items.map((cluster) => (
              <ClusterCard key={cluster.name} cluster={cluster} />
            ))}
            {items.length === 0 && <ConnectSteps />}
            {asked.more && <MoreRows more={asked.more} />}
          </div>
        )}
      </QuestionPage>
      {asked.answer?.mayImport && <FileDrop />}
    </div>
  );
}
