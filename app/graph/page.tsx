export { GraphScreen as default } from '@/components/graph/graph-screen';

export const metadata = { title: 'Graph' };
