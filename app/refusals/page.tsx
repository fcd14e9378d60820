export { RefusalsScreen as default } from '@/components/explain/refusals-screen';

export const metadata = { title: 'Refusals' };
