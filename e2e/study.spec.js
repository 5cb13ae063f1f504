import { readFileSync } from 'node:fs';
import { PHONE_VIEWPORT, downloadFile, expect, fillInput, getButton, getVerdict, openPage, readPublicJson, test } from './page.js';

test.use({ viewport: PHONE_VIEWPORT, hasTouch: true });

const getPlainText = (text) => text.en.replaceAll('`', '');
const getOption = (page, text) => page.locator('.choice').filter({ has: page.getByText(getPlainText(text), { exact: true }) });

test('a lesson checks a prediction, and its controls update the chart', async ({ page }) => {
  const [lesson] = readPublicJson('study/lessons');
  await openPage(page, '#study');
  await page.getByRole('link', { name: getPlainText(lesson.title) }).tap();
  await getOption(page, lesson.prediction.options[lesson.prediction.answer]).tap();
  await getButton(page, 'Run it').tap();
  await expect(page.getByText('Your prediction was right')).toBeVisible();
  await expect(getVerdict(page).locator('h2')).toBeVisible();
  const chart = await page.locator('#load .drawing').innerHTML();
  await page.locator('.control button').nth(1).tap();
  await expect.poll(() => page.locator('#load .drawing').innerHTML()).not.toBe(chart);
  await page.getByRole('link', { name: '← Study' }).tap();
  await expect(page.getByRole('img', { name: 'Done' })).toHaveCount(1);
});

const switchLanguage = async (page, tag) => {
  await page.locator('button.language').tap();
  await expect(page.locator('html')).toHaveAttribute('lang', tag);
};
const readProgress = (page) => page.evaluate(() => JSON.parse(localStorage.getItem('keyheat.study') ?? '{"challenges":[]}'));

test('a lesson keeps its prediction and controls over a language switch and a workbench visit', async ({ page }) => {
  const [lesson] = readPublicJson('study/lessons');
  await openPage(page, `#study/lesson/${lesson.id}`);
  await getOption(page, lesson.prediction.options[lesson.prediction.answer]).tap();
  await getButton(page, 'Run it').tap();
  await page.locator('.control button').nth(1).tap();
  await switchLanguage(page, 'ko');
  await expect(page.locator('.choice.right input')).toBeChecked();
  await switchLanguage(page, 'en');
  await page.getByRole('link', { name: 'Open in the workbench' }).tap();
  await expect(page).toHaveURL(/#s1=/);
  await page.goBack();
  await expect(page.getByText('Your prediction was right')).toBeVisible();
  await expect(page.locator('.control button').nth(1)).toHaveAttribute('aria-pressed', 'true');
});

test('a gallery scenario has its names in the current language', async ({ page }) => {
  await openPage(page, '#open/scenarios/celebrity');
  await switchLanguage(page, 'ko');
  await expect(page.getByText('캐시 사용').first()).toBeAttached();
  await switchLanguage(page, 'en');
  await expect(page.getByText('more capacity').first()).toBeAttached();
});

test('a language switch keeps the drill and the answered review question', async ({ page }) => {
  const readNumbers = async () => (await page.locator('label[for=drill-answer]').innerText()).match(/\d[\d,.]*\d|\d/g).sort();
  await openPage(page, '#study/drill/units');
  const numbers = await readNumbers();
  await page.getByRole('textbox').fill('7');
  await switchLanguage(page, 'ko');
  await expect(page.getByRole('textbox')).toHaveValue('7');
  await switchLanguage(page, 'en');
  expect(await readNumbers()).toEqual(numbers);

  const question = readPublicJson('study/questions').find(({ options }) => options.length === 4);
  for (const [url, isCorrect] of [[`#study/question/${question.id}`, false], ['#study/review', true]]) {
    await openPage(page, url);
    await getOption(page, question.options.find(({ correct }) => correct === isCorrect).text).tap();
    await getButton(page, 'Check').tap();
  }
  await switchLanguage(page, 'ko');
  await expect(page.locator('.choice.right input')).toBeChecked();
});

test('only a submitted design of the learner completes a challenge', async ({ page }) => {
  await openPage(page, '#study/challenge/status-key');
  await expect(page.getByRole('img', { name: 'Not met' }).first()).toBeVisible();
  const { hints } = readPublicJson('study/challenges').find(({ id }) => id === 'status-key');
  for (const hint of hints) {
    await getButton(page, 'Hint').tap();
    await expect(page.getByText(getPlainText(hint))).toBeVisible();
  }
  await getButton(page, 'Show a solution').tap();
  await expect(page.locator('.solution li').first()).toContainText('Partition key');
  await getButton(page, 'Start over').tap();
  await getButton(page.locator('#goal'), 'Undo').tap();
  await getButton(page, 'Submit').tap();
  await expect(page.getByText('This is the solution that was shown')).toBeVisible();
  await fillInput(page, 'Partition key', 'MINE#{order_id}');
  await expect(page.getByRole('img', { name: 'Not met' })).toHaveCount(0);
  expect((await readProgress(page)).challenges).toEqual([]);
  await getButton(page, 'Submit').tap();
  await expect(page.getByText('✓ Passed')).toBeVisible();
  expect((await readProgress(page)).challenges).toEqual(['status-key']);
  for (const invalidKey of ['', '{order_id']) {
    await fillInput(page, 'Partition key', invalidKey);
    await expect(page.getByText('✓ Passed')).toBeHidden();
    await expect(page.getByRole('img', { name: 'Met', exact: true })).toHaveCount(0);
  }
});

test('a test merges the answers of two tabs, confirms before finishing, and can be abandoned', async ({ page, context }) => {
  await openPage(page, '#study/test');
  await getButton(page, '65 questions, 130 min').tap();
  await expect(page.locator('.card.prose p').first()).toBeInViewport();
  expect((await getButton(page, '1').boundingBox()).y).toBeGreaterThan((await page.locator('.choice').last().boundingBox()).y);
  const otherPage = await context.newPage();
  await openPage(otherPage, '#study/test');
  await page.locator('.choice').first().tap();
  await getButton(otherPage, '64').tap();
  await otherPage.locator('.choice').first().tap();
  await getButton(otherPage, 'Next').tap();
  await getButton(otherPage, 'Finish the test').tap();
  await expect(otherPage.getByRole('alertdialog')).toContainText('63 questions are unanswered');
  await expect(getButton(page, '64 •')).toBeVisible();
  await expect(page.getByText('Question 1 of 65')).toBeVisible();
  await getButton(page, 'Abandon the test').tap();
  await getButton(page, 'Discard the answers').tap();
  await expect(getButton(otherPage, '10 questions, 20 min')).toBeVisible();
});

test('a timed test is scored, a wrong answer is queued for review, and progress can be exported and imported', async ({ page, browser, site }) => {
  const questions = readPublicJson('study/questions');
  await openPage(page, '#study/test');
  await getButton(page, '10 questions, 20 min').tap();
  await expect(page.getByRole('timer')).toHaveText(/^(20:00|19:\d\d)$/);
  for (let index = 0; index < 10; index++) {
    await expect(page.getByText(`Question ${index + 1} of 10`)).toBeVisible();
    const questionText = await page.locator('.card.prose').textContent();
    const question = questions.find(({ stem }) => getPlainText(stem).split('\n\n').every((part) => questionText.includes(part)));
    const selections = index === 0 ? [question.options.find(({ correct }) => !correct)] : question.options.filter(({ correct }) => correct);
    for (const selection of selections) await getOption(page, selection.text).tap();
    if (index === 4) await page.reload();
    await getButton(page, index < 9 ? 'Next' : 'Finish the test').tap();
  }
  await getButton(page, 'Finish and score').tap();
  await expect(page.locator('#score h2')).toHaveText('9 of 10 right (90%)');

  await openPage(page, '#study');
  await expect(page.getByText('One missed question is due.')).toBeVisible();
  const progress = await downloadFile(page, getButton(page, 'Export progress'));
  const otherPage = await (await browser.newContext()).newPage();
  await openPage(otherPage, `${site}#study`);
  await otherPage.getByLabel('Import progress').setInputFiles({ name: 'progress.json', mimeType: '', buffer: progress });
  await expect(otherPage.getByText('One missed question is due.')).toBeVisible();
});

test('a timed test ends at its time limit', async ({ page }) => {
  await page.clock.install();
  await openPage(page, '#study/test');
  await getButton(page, '10 questions, 20 min').tap();
  await page.clock.fastForward('20:02');
  await expect(page.locator('#score h2')).toHaveText('0 of 10 right (0%)');
});

test('a drill accepts an independently computed answer', async ({ page }) => {
  await openPage(page, '#study/drill/shards');
  const [, rate, size] = (await page.locator('main').innerText()).replaceAll(',', '').match(/gets (\d+) writes a second ([\d.]+) KB/);
  await page.getByRole('textbox').fill(String(Math.ceil((rate * Math.ceil(size)) / 1000)));
  await getButton(page, 'Check').tap();
  await expect(page.getByText('That is right.')).toBeVisible();
});

test('every finding links to a lesson through "Learn why"', async ({ page }) => {
  const coveredFindings = readPublicJson('study/lessons').flatMap(({ findings }) => findings);
  const findings = [...readFileSync('docs/findings.md', 'utf8').matchAll(/^### `(.+?)`/gm)].map(([, id]) => id);
  expect(findings.length).toBeGreaterThan(25);
  expect(findings.filter((id) => !coveredFindings.includes(id))).toEqual([]);
  await openPage(page);
  await page.getByRole('tab', { name: 'Findings and fixes' }).tap();
  await page.getByRole('link', { name: 'Learn why' }).first().tap();
  await expect(getButton(page, 'Run it')).toBeVisible();
});
