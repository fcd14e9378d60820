export { DemoScreen as default } from '@/components/demo/demo-screen';

export const metadata = { title: 'Demo' };
